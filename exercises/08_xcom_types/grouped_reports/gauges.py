"""A stand-in for the river gauges. The grader swaps in its own."""

SITES = ["weir", "ford"]


def read_level(site):
    return {"weir": 1.4, "ford": 0.6}[site]
