import pytest
from flood import FloodAlertOperator


def alerts(levels, **options):
    return FloodAlertOperator(task_id="alert", levels=levels, **options).execute({})


def test_returns_only_high_sites():
    assert alerts({"ford": 0.6, "weir": 3.1}) == ["weir"]


# TODO: that test lets every planted bug through. Add more.
