import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daglings.course import MANIFEST, Course
from daglings.errors import DaglingsError
from daglings.files import MAX_TEXT_BYTES, decode
from daglings.inputs import parse_date, parse_object

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    words=st.lists(st.sampled_from(["café", "Zoë", "naïve", "€5", "señor", "“quoted”", "plain"]), max_size=4),
    encoding=st.sampled_from(ENCODINGS),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_file_reads_the_same_however_it_was_saved(words, encoding, newline):
    text = f'from airflow.sdk import DAG\n\nNOTE = "{" ".join(words)}"\n'
    assert decode(text.replace("\n", newline).encode(encoding), "f.py") == text


@pytest.mark.parametrize("text", ["", "≥", '{"a": "½ ✗"}', 'echo "\x1b[0m ½ ±"\n', "Привет 日本語 😀"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding), "f.sh") == text


@pytest.mark.parametrize(
    ("declared", "saved", "word"),
    [
        ("windows-1251", "cp1251", "Привет"),
        ("koi8-r", "koi8-r", "Привет"),
        ("shift_jis", "shift_jis", "日本語"),
        ("iso-8859-2", "iso-8859-2", "Łódź"),
        ("latin-1", "utf-8", "café"),
        ("utf-8", "cp1252", "café"),
    ],
)
def test_a_python_file_may_declare_its_encoding(declared, saved, word):
    text = "#!/usr/bin/env python\n# -*- coding: {} -*-\nNAME = '{}'\n"
    assert decode(text.format(declared, word).encode(saved), "f.py") == text.format("utf-8", word)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\x89PNG\0\0\0\r\xff", "not a text"),
        ("x = 1".encode("utf-16-le"), "in UTF-8"),
        (b"x" * (MAX_TEXT_BYTES + 1), "2 MB"),
    ],
    ids=["binary", "UTF-16 with no mark", "large"],
)
def test_what_is_not_a_text_file_is_refused(content, words):
    with pytest.raises(DaglingsError, match=words):
        decode(content, "f.py")


@pytest.mark.parametrize(
    "text", ["2025-03-14", " 2025/03/14 ", "20250314", "2025-03-14t01:00+01:00", "2025-03-14 00:00Z"]
)
def test_date_spellings(text):
    assert parse_date(text) == parse_date("2025-03-14T00:00:00+00:00")


def test_an_ambiguous_date_is_refused():
    with pytest.raises(DaglingsError, match="year first"):
        parse_date("01/02/2025")


@pytest.mark.parametrize(
    "text",
    ["{'a': 1}", "[1]", '{"a": NaN}', '{"a": 1e999}', "[" * 10**5],
    ids=lambda text: text[:9],
)
def test_bad_conf_is_refused(text):
    with pytest.raises(DaglingsError, match="--conf"):
        parse_object(text, "--conf")


@pytest.mark.parametrize("innermost", ["", "1"])
def test_json_may_be_nested_50_deep(innermost):
    def nested(depth):
        return '{"a":' + "[" * (depth - 1) + innermost + "]" * (depth - 1) + "}"

    assert parse_object(nested(50), "--conf") == json.loads(nested(50))
    with pytest.raises(DaglingsError, match="over 50 deep"):
        parse_object(nested(51), "--conf")


def test_a_manifests_mistake_is_shown_even_when_it_is_invisible(tmp_path):
    (tmp_path / "exercises").mkdir()
    (tmp_path / MANIFEST).write_text("# Ours\nversion =\N{NO-BREAK SPACE}1\n", encoding="utf-8")
    with pytest.raises(DaglingsError, match=r"line 2.*'version =\\xa01'"):
        Course(tmp_path).select_or_all([])
