import json

from daglings.record import WORK_FOLDER


def test_is_a_python_operator(submission):
    """`save` is a `PythonOperator`."""
    assert submission.parse()["save"].operator == "PythonOperator"


def test_saves_the_days_facts(submission, draw):
    """The day's facts for the run's fund are saved under `data_folder`."""
    fund, folder, date, price = draw.word(), draw.word(), draw.date(), draw.number(100, 9000)
    run = submission.run(
        conf={"fund": fund},
        date=date,
        variables={"data_folder": f"{WORK_FOLDER}/{folder}"},
        services={"fund": {"funds": {fund: {"prices": {f"{date:%F}": price}}}}},
    )
    assert json.loads(run.text(f"{folder}/{fund}/{date:%F}.json"))["price"] == price
