from pathlib import Path

from airflow.sdk import DAG, task
from fund_site import FundSiteHook, read_price

FOLDER = "{{ var.value.data_folder }}"

with DAG("split_fund_etl"):

    @task
    def everything(folder: str, ds: str) -> None:
        price = read_price(FundSiteHook().page("metals", ds))
        with Path(folder, "prices.csv").open("a") as history:
            history.write(f"{ds},{price}\n")

    everything(FOLDER)
