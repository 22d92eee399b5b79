"""The files of `--variables` and `--connections`, as people save them."""

import pytest

from daglings.cli.secrets_files import with_connections, with_variables
from daglings.errors import DaglingsError
from daglings.record import Inputs, TextFile


@pytest.fixture
def read(tmp_path):
    def read(reader, name, text):
        (tmp_path / name).write_text(text)
        return reader(Inputs(), tmp_path / name)

    return read


@pytest.mark.parametrize("line", ["town=St Ives", " town = St Ives  ", "export town=St Ives"])
def test_a_variable_in_a_file_named_only_env(read, capsys, line):
    given = read(with_variables, ".env", f"# a = b\n  \n{line}")
    assert given.variables_file == TextFile("given.env", "# a = b\n\ntown=St Ives")
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "text"), [("v.env", 'town="Ely"'), ("v.env", "town=Ely # ours"), ("v.yaml", "town: {name: Ely}")]
)
def test_a_value_that_airflow_reads_unexpectedly_is_kept_with_a_note(read, capsys, name, text):
    assert read(with_variables, name, text).variables_file.text == text
    note = capsys.readouterr().err
    assert (f"`town` in {name}" in note, "Ely" in note) == (True, False)


@pytest.mark.parametrize("form", ["{}={}", " {} = {}  ", "export {}='{}'"])
def test_a_connection_is_the_same_in_each_form(read, form):
    text = "\n".join([form.format("a", "http://mill#1"), form.format("b", '{"host": "barn #2"}')])
    given = read(with_connections, "c.env", text)
    assert (given.connections_file.text, given.connections) == (
        "a=http://mill#1\n",
        {"b": {"host": "barn #2"}},
    )


def test_a_comment_is_no_part_of_a_uri(read):
    assert read(with_connections, "c.env", 'a="http://mill"  # ours').connections_file.text == "a=http://mill"


@pytest.mark.parametrize(
    ("reader", "name", "text", "words"),
    [
        (with_connections, "c.env", 'a=http://b\nc={"password": "hunter22",}', "Line 2 of c.env"),
        (with_variables, "v.env", "AIRFLOW_VAR_TOKEN=hunter22", "without AIRFLOW_VAR_"),
        (with_variables, "v.yaml", "airflow:\n  variables:\n    - variable_value: hunter22", "Astro"),
        (with_variables, "v.yaml", "a: &a [*a, *a]", "over 50 deep"),
        (with_variables, "v.yaml", "a: " + "[" * 600, "over 50 deep"),
        (with_connections, "c.json", '{"a": ' + "[" * 50 + "]" * 50 + "}", "over 50 deep"),
    ],
    ids=["broken JSON", "environment", "Astro", "loop", "deep YAML", "deep JSON"],
)
def test_a_file_is_refused_and_not_quoted(read, reader, name, text, words):
    with pytest.raises(DaglingsError, match=words) as refusal:
        read(reader, name, text)
    assert "hunter22" not in str(refusal.value)
