"""A stand-in for the team's inbox. The grader swaps in its own."""


def waiting():
    return ["gauges.csv", "tides.csv", "prices.csv"]
