import io
from datetime import date, datetime

import pytest
from strict_csv import BadFile, read_rows

COLUMNS = {"site": str, "day": date, "level_m": float}
CLEAN = "site,day,level_m\nGué,2025-01-02,-1.5\nweir,2025-01-03,\n"
ROWS = [("Gué", date(2025, 1, 2), -1.5), ("weir", date(2025, 1, 3), None)]


def read(content, columns=COLUMNS, **options):
    content = content if isinstance(content, bytes) else content.encode()
    return list(read_rows(io.BytesIO(content), columns, name="a.csv", **options))


SAME = {
    "clean": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "header's case": CLEAN.replace("site,day,level_m", "Site,DAY,Level m"),
    "title": f"Readings, January\n\n{CLEAN}",
    "empty rows": CLEAN.replace("\nweir", "\n\n,,\nweir"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "slashes": CLEAN.replace("2025-01-", "2025/01/"),
    "typeset minus": CLEAN.replace("-1.5", "\N{MINUS SIGN}1.5"),
    "padding": CLEAN.replace("weir", "weir\0"),
    "other columns": 'level_m,note,day,site\n-1.5,"a,\nb",2025-01-02,Gué\n,,2025-01-03,weir\n',
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_as_a_clean_one(content):
    assert read(content) == ROWS


def test_an_encoding_and_a_decimal_mark_can_be_given():
    content = CLEAN.replace(",", ";").replace(".", ",").encode("cp1252")
    assert read(content, encoding="cp1252", decimal=",") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "a.csv is not utf-8 text"),
        ("", "needs a header"),
        (CLEAN.replace("level_m", "depth"), "Not found: level_m"),
        (CLEAN.replace("level_m", "level_m,day"), "two columns are called day"),
        (CLEAN.replace("-1.5", "1,5"), "line 2: the header has 3 cells and this row has 4"),
        (CLEAN.replace(",-1.5", ""), "line 2: the header has 3 cells and this row has 2"),
        (CLEAN.replace("-1.5", '"1,5"'), 'pass decimal=","'),
        (CLEAN.replace("-1.5", "NaN"), "line 2: level_m is 'NaN'"),
        ("Title\n" + CLEAN.replace("2025-01-03", "03/01/2025"), "line 4: day is '03/01/2025'.*year first"),
        (CLEAN.replace("2025-01-02", "2025-01-02 18:00"), "no time of day"),
        (CLEAN + "Total,,-1.5\n", "line 4: day is ''"),
        (CLEAN.replace("Gué", '"Gué'), "stray quote"),
    ],
)
def test_what_cannot_be_read_safely_is_named(content, message):
    with pytest.raises(BadFile, match=message):
        read(content)


def test_whole_numbers_and_times():
    columns = {"n": int, "at": datetime}
    assert read("n,at\n-7,2025-01-02T06:30\n", columns) == [(-7, datetime(2025, 1, 2, 6, 30))]
    with pytest.raises(BadFile, match="whole number"):
        read("n,at\n1.5,2025-01-02\n", columns)
    with pytest.raises(BadFile, match="no time zone"):
        read("n,at\n1,2025-01-02T06:30+02:00\n", columns)
