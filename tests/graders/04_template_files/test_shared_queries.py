QUERY = 'SELECT count(*) FROM ({% include "readings.sql" %}) WHERE level_cm > {{ params.flood_level }}\n'


def queries(levels):
    rows = ", ".join(f"({level})" for level in levels)
    return {
        "warehouse/sql/flood_count.sql": QUERY,
        "warehouse/sql/readings.sql": f"SELECT * FROM (VALUES {rows}) AS readings(level_cm)\n",
    }


def test_uses_the_default_level(submission):
    """With no conf, the task counts the readings above 300."""
    run = submission.run(files=queries([299, 300, 301]))
    assert run["count_floods"].result == [[1]], "The readings were 299, 300 and 301."


def test_counts_the_floods(submission, draw):
    """The task runs the shared query with the run's `flood_level`."""
    limit, floods = draw.number(100, 250), draw.number(4, 9)
    levels = list(range(limit - 1, limit + floods + 1))
    run = submission.run(conf={"flood_level": limit}, files=queries(levels))
    assert run["count_floods"].result == [[floods]], f"The readings were {levels}."
