"""The playground, the explorer and the timeline, driven through their fields."""

import html
import re
import threading
from datetime import timedelta

import pytest
from IPython.core.error import UsageError

from daglings.engine.standby import end_idle_runs
from daglings.engine.templates import explore
from daglings.notebook import context_explorer, playground, template_widgets, timeline, widgets
from daglings.notebook.template_widgets import Explorer, Playground, Timeline
from daglings.record import Inputs


def typed(form, field, value):
    """The words on the page once the field has been changed."""
    field.value = value
    form.wait()
    return html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", form.result.value))


@pytest.fixture
def form():
    given = {"params": {"n": 1}, "conf": None, "variables": None, "connections": None}
    return Playground("", given, "2025-03-14", native=False, shell=False, placeholders=True)


@pytest.fixture
def plain(monkeypatch):
    """Calls a widget's function, and returns the text that a git host would show."""
    texts = []
    monkeypatch.setattr(widgets, "show_widget", lambda widget, text: texts.append(text))
    return lambda function, *args, **kwargs: (function(*args, **kwargs), texts[-1])[1]


def test_the_result_follows_every_field(form):
    assert "1 - 20250314" in typed(
        form, form.template, "{{ params.n }} {{ var.value.get('v', '-') }} {{ ds_nodash }}"
    )
    assert "2 - 20250314" in typed(form, form.given["params"], '{"n": 2}')
    assert "3 - 20250314" in typed(form, form.given["conf"], '{"n": 3}')
    assert "3 x 20250314" in typed(form, form.given["variables"], '{"v": "x"}')
    assert "3 x 20240229" in typed(form, form.date, "2024-02-29")
    assert "no logical date" in typed(form, form.date, "")
    assert "rendered · str" in typed(form, form.template, "{{ params.n }}")
    assert "rendered · int" in typed(form, form.native, True)


def test_connections_follow_their_field_and_a_password_is_masked(form):
    form.template.value = "{{ conn.depot.host }} {{ conn.depot.password }} {{ conn.warehouse.conn_type }}"
    given = form.given["connections"]
    assert "one.example *** duckdb" in typed(form, given, '{"depot": "postgres://me:sesame-1@one.example"}')
    as_fields = '{"conn_type": "ftp", "host": "two.example", "password": "sesame-2"}'
    both = f'{{"depot": {as_fields}, "warehouse": {as_fields}}}'
    assert "two.example *** ftp" in typed(form, given, both)
    assert "must be a URI" in typed(form, given, '{"depot": 5}')
    assert "Airflow refuses" in typed(form, given, '{"depot": {"hots": "x"}}')
    assert "«connection depot.host» «connection depot.password» duckdb" in typed(form, given, "")


def test_a_pasted_template_gets_placeholders_and_keeps_its_real_mistakes(form):
    form.given["params"].value = ""
    pasted = (
        "{{ params.schema }}.{{ var.json.cfg.table | upper }} {{ dag_run.conf['day'] }} {{ ds }}"
        "{% for name in ti.xcom_pull(task_ids='list')['files'] %} {{ name }}{% endfor %}"
    )
    page = typed(form, form.template, pasted)
    assert "«param schema».«variable cfg.table upper» «conf day» 2025-03-14 «xcom list.files[0]»" in page
    assert "not given: param schema, variable cfg, conf day, xcom list." in page
    assert "not given" not in typed(form, form.template, "{{ var.value.get('team', 'data') }}")
    assert "Did you mean ds_nodash?" in typed(form, form.template, "{{ var.value.a }} {{ ds_nodsh }}")
    assert "Variable a not found" in typed(form, form.placeholders, False)
    form.placeholders.value, form.given["params"].value = True, '{"schema": "raw"}'
    assert "Did you mean schema?" in typed(form, form.template, "{{ params.shema }}")


def test_a_long_result_is_whole(form, plain):
    template = "{% for n in range(30000) %}{{ n }} {% endfor %}"
    whole = "".join(f"{n} " for n in range(30000)).strip()
    assert whole in typed(form, form.template, template)
    assert whole in plain(playground, template)


def test_whitespace_can_be_made_visible(form):
    assert "\n\na \tb\n" in typed(form, form.template, "\na \tb\n\n")
    assert "↵\na·→b↵\n" in typed(form, form.whitespace, True)
    assert "a·" * 10_000 + "a a end" in typed(form, form.template, "{{ 'a ' * 10002 }}end")


def test_a_command_is_split_and_never_run(form, tmp_path):
    form.shell.value = True
    page = typed(form, form.template, f"touch {tmp_path}/a $(touch {tmp_path}/b)")
    assert "runs a command" in page
    assert f"<code>{tmp_path}/a</code>" in form.result.value
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("text", ["<img src=x>", "<img src=x>{{ nope }}", "{{ params['<img src=x>'] }}"])
def test_the_learners_text_stays_text(form, text):
    form.shell.value = True
    assert "<img src=x>" in typed(form, form.template, text)
    assert "<img" not in form.result.value


def test_an_error_is_marked_in_its_line(form):
    assert "line 2: a {{ dss }} b" in typed(form, form.template, "\na {{ dss }} b")
    assert re.findall(r"<mark.*?>(.*?)</mark>", form.result.value) == ["dss"]


def test_a_half_typed_field_is_named_and_then_recovers(form):
    form.template.value = "{{ params.n }}!"
    assert "conf is not valid JSON" in typed(form, form.given["conf"], '{"n": ')
    assert "5!" in typed(form, form.given["conf"], '{"n": 5}')
    assert "Write the year first" in typed(form, form.date, "14/03/2025")


def test_typing_goes_on_during_a_slow_render_and_only_the_latest_text_follows(form, monkeypatch):
    started, release, asked = threading.Event(), threading.Event(), []
    render = template_widgets.render

    def held(template):
        asked.append(template.text)
        started.set()
        release.wait()
        return render(template)

    monkeypatch.setattr(template_widgets, "render", held)
    form.template.value = "first"
    started.wait()
    for text in ("second", "third", "fourth"):
        form.template.value = text
    release.set()
    form.wait()
    assert asked == ["first", "fourth"]
    assert "fourth" in form.result.value


def test_the_playgrounds_plain_form_shows_the_preset_and_its_result(plain):
    assert plain(playground, "cat {{ params.f }}", params={"f": "q3 é.csv"}, date=None, shell=True).split(
        "\n"
    )[1:] == [
        "  template      cat {{ params.f }}",
        '  params        {"f": "q3 é.csv"}',
        "  logical date  none",
        "  result        cat q3 é.csv",
        "  shell words   [cat] [q3] [é.csv]",
    ]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (playground, {"template": 5}, "template must be text"),
        (playground, {"params": {"a": {1}}}, "params must hold only"),
        (playground, {"conf": [1]}, "conf must be a JSON object"),
        (playground, {"date": "soon"}, "year first"),
        (context_explorer, {"search": None}, "search must be text"),
        (timeline, {"timezone": "Europe/Lundon"}, "Did you mean Europe/London"),
        (timeline, {"schedule": "timedelta(months=1)"}, "Cannot read timedelta"),
    ],
)
def test_a_bad_preset_is_one_plain_message(function, arguments, message):
    with pytest.raises(UsageError, match=message):
        function(**arguments)


def test_the_explorer_lists_what_real_runs_have(run_body):
    body = """
        class Look(BaseOperator):
            def execute(self, context):
                return [sorted(context), sorted(self.get_template_env().filters)]
        Look(task_id="t")
    """
    (dated, filters), (undated, _) = run_body(body)["t"].result, run_body(body, date=None)["t"].result
    entries = explore(Inputs())
    assert [one.name for one in entries if one.kind == "variable"] == dated
    assert {one.name for one in entries if one.needs_date} == set(dated) - set(undated) != set()
    assert sorted(one.name for one in entries if one.kind == "filter") == filters
    assert {"macros.ds_add", "macros.timedelta", "macros.json"} <= {one.name for one in entries}


def test_the_explorer_searches_and_follows_the_date():
    form = Explorer("")
    page = typed(form, form.search, "NODASH")
    assert "ds_nodash †" in page
    assert "'20250314'" in page
    assert "run_id" not in page
    assert "'20240229'" in typed(form, form.date, "2024-02-29")
    assert "undefined in this run" in typed(form, form.date, "")
    assert "macros.ds_add" in typed(form, form.search, "subtract")
    assert "dag_run.run_after" in typed(form, form.search, "dag_run.")
    assert "No name matches" in typed(form, form.search, "zzz")


def test_the_explorers_plain_form_is_the_same_in_another_run(plain):
    first = plain(context_explorer, "a e i o u s d")
    end_idle_runs()
    assert plain(context_explorer, "a e i o u s d") == first
    assert re.search(r"ds_add +str +macros.ds_add\(\"2015-01-01\", 5\) → '2015-01-06'", first)


def rows(text):
    return [re.split(r"  +", line.strip()) for line in text.split("\n")[2:]]


def test_a_cron_run_has_its_own_time_in_utc_as_its_date(plain):
    text = plain(timeline, "0 6 * * *", "Asia/Tokyo", "2025-03-10")
    assert "CronTriggerTimetable" in text
    assert rows(text)[0] == ["2025-03-10 06:00 JST", "2025-03-09 21:00", "zero width", "2025-03-09"]


def test_intervals_follow_a_daylight_saving_change(plain):
    text = plain(timeline, "0 6 * * *", "Europe/London", "2025-03-29", "{{ data_interval_end | ts }}", True)
    assert rows(text)[0] == [
        "2025-03-30 06:00 BST",
        "2025-03-29 06:00",
        "23 h, to 2025-03-30 05:00",
        "2025-03-30T05:00:00+00:00",
    ]


def test_other_kinds_of_schedule(plain):
    gaps = rows(plain(timeline, timedelta(hours=36), template="{{ run_id }}"))
    assert gaps[1][-1] == "scheduled__2025-03-11T12:00:00+00:00"
    assert len(rows(plain(timeline, "@once"))) == 1
    assert rows(plain(timeline, "0 0 29 2 *"))[0][-1] == "2028-02-29"
    assert rows(plain(timeline, "@hourly", "Asia/Tokyo", "2025-03-10T03:00Z"))[0][1] == "2025-03-10 03:00"


def test_the_timeline_draws_each_interval_from_its_logical_date_to_its_run():
    form = Timeline("@daily", "UTC", "2025-03-10", "{{ ds }}", False)

    def bars():
        return re.findall(
            r'dl-interval" x1="(.*?)%" x2="(.*?)%".*?cx="(.*?)%".*?x="(.*?)%"', form.result.value, re.S
        )

    typed(form, form.intervals, True)
    assert len(bars()) == 7
    assert all(float(start) < float(end) and (date, run) == (start, end) for start, end, date, run in bars())
    typed(form, form.intervals, False)
    assert [len(set(bar)) for bar in bars()] == [1] * 7


def test_the_timeline_names_what_is_wrong():
    form = Timeline("@daily", "UTC", "2025-03-10", "{{ ds }}", False)
    assert "Did you mean ds?" in typed(form, form.template, "{{ dss }}")
    for schedule in ("61 * * * *", "0 0 30 2 *", "timedelta(0)", "timedelta(hours=0)", ""):
        assert re.search("refuses this schedule|Cannot read", typed(form, form.schedule, schedule)), schedule
