from datetime import timedelta


def test_default_fund(submission):
    """With no conf, the fund is `metals`."""
    assert submission.run()["export_prices"].result == "exports/metals/2025-03-14/prices.csv"


def test_fund_is_a_param(submission):
    """The DAG has a param `fund`."""
    assert "fund" in submission.parse().settings.get("params", {})


def test_paths_follow_the_run(submission, draw):
    """Both paths have the run's fund and the run's day."""
    fund, date = draw.word(), draw.date()
    run = submission.run(conf={"fund": fund}, date=date, run_after=date + timedelta(days=3))
    for name in ("prices", "holdings"):
        assert run[f"export_{name}"].result == f"exports/{fund}/{date:%Y-%m-%d}/{name}.csv"
