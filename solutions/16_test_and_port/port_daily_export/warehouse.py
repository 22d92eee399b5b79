"""A stand-in for the warehouse. The grader swaps in its own."""


def count_rows():
    return 96
