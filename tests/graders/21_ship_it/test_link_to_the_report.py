DAG = """
from airflow.sdk import DAG
from link_to_the_report import ReportOperator

with DAG("grader"):
    report = ReportOperator(task_id="report", site="unused", fund="unused")
    for link in report.operator_extra_links:
        print("link", link.name, link.xcom_key, sep="\\t")
"""
CANCELLED = """
from airflow.sdk import DAG
from link_to_the_report import ReportOperator
from reports import ReportClient


def wait(self, report_id):
    raise RuntimeError(f"The report {report_id} was cancelled.")


ReportClient.wait = wait

with DAG("grader"):
    ReportOperator(task_id="report", site="{{ var.value.fund_url }}", fund="metals")
"""
REPORTS = "http://127.0.0.1:PORT/reports"


def xcom_keys(submission):
    """The XCom that Airflow's UI reads for each link, by the link's name."""
    lines = submission.parse(dag=DAG, dag_id="grader").parse_output
    return dict(line.split("\t")[1:] for line in lines if line.startswith("link\t"))


def links(submission, task):
    return {name: task.xcom.get(key, "no link was stored") for name, key in xcom_keys(submission).items()}


def test_the_link_leads_to_the_report(submission, draw):
    """After a success, the link `Report` leads to the report that the task ordered."""
    fund = draw.word()
    report = submission.run(conf={"fund": fund}, services={"fund": {"funds": {fund: {}}}})["report"]
    assert links(submission, report) == {"Report": f"{REPORTS}/{fund}-1"}
    assert report.result == f"{fund}-1"


def test_the_link_is_there_when_the_wait_fails(submission):
    """If a request fails during the wait, the task fails and has the link."""
    report = submission.run(services={"fund": {"faults": [None], "always": 500}})["report"]
    assert links(submission, report) == {"Report": f"{REPORTS}/metals-1"}
    assert report.state == "failed"


def test_a_cancelled_report(submission):
    """If the report is cancelled during the wait, the task still fails, and has the link."""
    report = submission.run(dag=CANCELLED, dag_id="grader")["report"]
    assert links(submission, report) == {"Report": f"{REPORTS}/metals-1"}
    assert report.state == "failed", "This is the state of `report`."


def test_no_report_gives_an_empty_link(submission):
    """If the order fails, the task fails and the link is an empty string."""
    report = submission.run(services={"fund": {"always": 500}})["report"]
    assert links(submission, report) == {"Report": ""}
    assert report.state == "failed"
