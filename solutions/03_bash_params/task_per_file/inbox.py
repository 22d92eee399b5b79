FILES = ["gauges.csv", "tides.csv", "prices.csv"]
