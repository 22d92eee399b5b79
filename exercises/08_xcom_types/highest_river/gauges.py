"""A stand-in for the river gauges. The grader swaps in its own."""


def read_levels():
    return {"Mill Ford": 0.6, "St Anne's Weir": 1.4, "Town Bridge": 0.9}
