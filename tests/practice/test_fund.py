"""The fund's practice service, over real HTTP."""

import json
import re
import subprocess
import sys
import textwrap
from urllib.parse import urljoin

import pytest
import requests

from daglings import engine
from daglings.course.practice import access, service_page, with_services
from daglings.course.practice.hosting import Hosted
from daglings.record import Inputs, Request

PAGE = "/funds/metals/2025-03-14"
TRADES = "/api/funds/metals/trades"


class Visitor:
    def __init__(self, hosted):
        self.hosted = hosted
        self.settings = hosted.environment()

    def ask(self, path, method="GET", token=None, timeout=60, **query):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        url = self.settings["AIRFLOW_VAR_FUND_URL"] + path
        return requests.request(method, url, params=query, headers=headers, timeout=timeout)


@pytest.fixture
def serve(tmp_path, request):
    def start(**scenario):
        hosted = Hosted("fund", tmp_path, scenario)
        hosted.start()
        request.addfinalizer(hosted.stop)
        return Visitor(hosted)

    return start


def test_the_settings_need_no_server_code():
    code = "import sys, daglings.course.practice.fund; print([m for m in sys.modules if 'fund.' in m or m == 'fastapi'])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_the_settings_follow_the_scenario(serve, tmp_path):
    site = serve(token="sesame", api_conn_id="other")
    api = json.loads(site.settings["AIRFLOW_CONN_OTHER"])
    assert (api["host"], api["port"], api["password"]) == ("127.0.0.1", site.hosted.port, "sesame")
    assert "AIRFLOW_CONN_FUND_API" not in site.settings
    assert site.settings["AIRFLOW_VAR_DATA_FOLDER"] == str(tmp_path)


def test_a_day_has_its_own_page_on_every_server(serve):
    one, other = serve(), serve()
    assert one.ask(PAGE).text == other.ask(PAGE).text
    assert one.ask("/funds/metals/2025-03-15").text.replace("03-15", "03-14") != one.ask(PAGE).text


def test_a_scenario_sets_the_figures_and_they_stay_text(serve):
    site = serve(funds={"<i>": {"price": 0, "prices": {"2025-03-15": 1234.5}, "holdings": {"<b>": 2500}}})
    page = site.ask("/funds/<i>/2025-03-15").text
    assert "<td>£1,234.50</td>" in page
    assert "<th>&lt;b&gt;</th><td>2,500.0 t</td>" in page
    assert "<i>" not in page + site.ask("/").text
    assert "<td>£0.00</td>" in site.ask("/funds/<i>/2025-03-14").text


@pytest.mark.parametrize(("layout", "first"), [("usual", True), ("redesigned", False)])
def test_a_redesign_moves_the_price(serve, layout, first):
    labels = serve(layout=layout).ask(PAGE).text.split("<th>")[1:]
    assert ([label.split("<")[0] for label in labels].index("Share price") == 0) is first


@pytest.mark.parametrize(
    "path", ["/funds/nope/2025-03-14", "/funds/metals/{{ ds }}", "/funds/metals/20250314", "/reports/nope"]
)
def test_what_does_not_exist_is_a_404(serve, path):
    response = serve().ask(path)
    assert (response.status_code, response.json()["detail"][:16]) == (404, "There is no such")


@pytest.mark.parametrize("path", [TRADES, "/api/funds/metals/price"])
def test_the_api_needs_its_token(serve, path):
    site = serve(token="sesame")
    statuses = [site.ask(path, token=token, day="2025-03-14").status_code for token in (None, "x", "sesame")]
    assert statuses == [401, 401, 200]


@pytest.mark.parametrize(("count", "sizes"), [(0, [0]), (4, [2, 2]), (5, [2, 2, 1])])
def test_trades_come_in_pages(serve, count, sizes):
    trades = [{"id": number} for number in range(count)]
    site = serve(token="t", page_size=2, funds={"metals": {"trades": trades}})
    pages = [site.ask(TRADES, token="t", day="2025-03-14").json()]
    while cursor := pages[-1]["next"]:
        pages.append(site.ask(TRADES, token="t", day="2025-03-14", cursor=cursor).json())
    assert [len(page["trades"]) for page in pages] == sizes
    assert [trade for page in pages for trade in page["trades"]] == trades
    assert site.ask(TRADES, token="t", day="2025-03-14", cursor="2").status_code == 400


def test_faults_are_served_in_order_and_reported(serve):
    site = serve(faults=[429, None, 404], always=500, retry_after=7)
    responses = [site.ask(PAGE, a="b") for _ in range(5)]
    assert responses[0].headers["Retry-After"] == "7"
    assert [response.status_code for response in responses] == [429, 200, 404, 500, 500]
    sent = {
        "method": "GET",
        "path": PAGE,
        "query": {"a": "b"},
        "authorization": responses[0].request.headers.get("Authorization"),
    }
    assert site.hosted.report()["requests"] == [sent | {"status": one.status_code} for one in responses]


def test_a_hung_request_does_not_hold_up_the_next(serve):
    site = serve(faults=[None, "hang"])
    site.ask(PAGE)
    with pytest.raises(requests.ReadTimeout):
        site.ask(PAGE, timeout=(60, 0.2))
    assert site.ask(PAGE).status_code == 200


def test_a_report_finishes_unless_it_is_stuck_or_cancelled(serve):
    site = serve(stuck_reports=2)
    ids = [site.ask("/reports", "POST", fund="grain").json()["id"] for _ in range(3)]
    site.ask(f"/reports/{ids[0]}", "DELETE")
    states = [site.ask(f"/reports/{one}").json()["state"] for one in ids]
    assert states == ["cancelled", "running", "done"]
    assert site.hosted.report()["reports"] == dict(zip(ids, states, strict=True))


def test_a_wrong_scenario_is_named(serve):
    site = serve(layuot="usual")
    response = site.ask(PAGE)
    assert response.status_code == 400
    assert "layuot" in response.json()["detail"]
    assert "layuot" in site.hosted.report()["problem"]


@pytest.mark.parametrize(("prefix", "shown"), [("", ""), ('/user/"a/proxy/1', "/user/&quot;a/proxy/1")])
def test_the_first_pages_links_keep_a_proxys_prefix(serve, prefix, shown):
    page = requests.get(
        serve().settings["AIRFLOW_VAR_FUND_URL"], headers={"X-Forwarded-Prefix": prefix}, timeout=60
    )
    assert f'href="{shown}/funds/metals/' in page.text


def test_a_stranger_is_refused_and_changes_nothing(serve, monkeypatch):
    site = serve(faults=[503])
    with monkeypatch.context() as patch:
        patch.setattr(access, "is_from_a_task", lambda scope: False)
        refused = [site.ask(PAGE), site.ask("/reports", "POST", fund="grain"), site.ask(f"/{'0' * 32}/")]
    assert [one.status_code for one in refused] == [403] * 3
    assert site.hosted.report() == {"requests": [], "reports": {}, "problem": None}
    assert site.ask(PAGE).status_code == 503


def test_a_browser_needs_only_the_printed_address(serve, monkeypatch):
    monkeypatch.setattr(access, "is_from_a_task", lambda scope: False)
    address = service_page(serve().hosted.endpoint).address
    link = re.search(r'href="(.*?)"', requests.get(address, timeout=60).text)[1]
    assert "Share price" in requests.get(urljoin(address, link), timeout=60).text


def test_a_task_that_gave_up_early_has_still_used_its_hang(tmp_path, request):
    hosted = Hosted("fund", tmp_path, {"faults": ["hang"]})
    with pytest.raises(requests.ReadTimeout):
        Visitor(hosted).ask(PAGE, timeout=(60, 0.01))
    hosted.start()
    request.addfinalizer(hosted.stop)
    assert Visitor(hosted).ask(PAGE).status_code == 200


def test_a_confined_tasks_command_needs_no_secret():
    dag = textwrap.dedent("""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG
        with DAG("trial"):
            BashOperator(task_id="fetch", bash_command={command!r})
    """)
    fetch = "import sys, urllib.request as web; print(web.urlopen(sys.argv[1]).status)"
    files = {"trial.py": dag.format(command=f"{sys.executable!r} -c {fetch!r} {{{{ var.value.fund_url }}}}")}
    run = engine.run(Request(dag_file="trial.py", files=files, inputs=with_services(Inputs()), confined=True))
    assert run["fetch"].result == "200"
