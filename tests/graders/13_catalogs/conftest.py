import csv
import io

import pytest


@pytest.fixture
def catalog():
    """A catalog on the connection `weather_store`. Each keyword names an entry and gives its location."""

    def entry(location):
        return {
            "file_format": location.rpartition(".")[2],
            "connection": "weather_store",
            "location": location,
            "load_options": None,
            "save_options": None,
        }

    return lambda **locations: {"entries": {name: entry(place) for name, place in locations.items()}}


@pytest.fixture
def csv_file():
    return lambda *rows: "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


@pytest.fixture
def saved():
    """The rows of a CSV file that a run wrote, header first."""
    return lambda run, name: list(csv.reader(io.StringIO(run.text(name))))
