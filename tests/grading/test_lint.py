from daglings.grading.lint import leftovers

OLD = 'from airflow.sdk import DAG\n\nDAG("old", schedule_interval="@daily")'


def test_a_leftover_is_named_at_its_line_even_when_silenced():
    [found] = leftovers(f"{OLD}  # noqa\n")
    assert found.startswith("line 3: AIR301 `schedule_interval`")


def test_ported_code_is_clean():
    assert leftovers(OLD.replace("schedule_interval", "schedule")) == []


def test_code_that_does_not_parse_is_not_clean():
    assert leftovers("def (")
