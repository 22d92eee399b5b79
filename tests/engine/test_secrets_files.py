import pytest

from daglings import engine
from daglings.record import Inputs, Request, TextFile


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("c.yaml", "a: b\ndb:\n\tpassword: hunter22", "line 3: found"),
        ("c.yml", "db: [hunter22\nb: c", "line 2: "),
        ("c.yaml", "- hunter22", "line 1: The file should contain the object"),
        ("c.json", '{\n"db": "hunter22",}', "line 2: "),
        ("c.env", "db=x://hunter22\nline without a sign", "line 2: Invalid line format"),
        ("c.yaml", "db: x://cook:hunter22/1@mill", "malformed"),
        ("c.yaml", "db: {password: 22}", "malformed"),
        ("c.yaml", "db: hunter22\x07", "unacceptable character"),
    ],
)
def test_the_fault_is_named_and_no_secret_is_shown(tmp_path, name, text, reason):
    (tmp_path / "empty.py").write_text("")
    inputs = Inputs(connections_file=TextFile(name, text))
    run = engine.run(
        Request(dag_file="empty.py", files={"empty.py": ""}, folder=str(tmp_path), inputs=inputs)
    )
    assert run.error.message.startswith(f"Airflow cannot read {name}")
    assert reason in run.error.message
    assert "hunter22" not in run.error.message
