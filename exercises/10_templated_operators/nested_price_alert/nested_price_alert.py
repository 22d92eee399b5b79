from dataclasses import dataclass

from airflow.sdk import DAG, BaseOperator, Context
from scraper import FundScraper


@dataclass(frozen=True)
class Alert:
    message: str
    below: float | str


class PriceAlertOperator(BaseOperator):
    template_fields = ("url",)

    def __init__(self, *, url: str, alerts: list[Alert], **kwargs) -> None:
        super().__init__(**kwargs)
        self.url = url
        self.alerts = alerts

    def execute(self, context: Context) -> list[str]:
        price = FundScraper(self.url).scrape()["price"]
        return [alert.message for alert in self.alerts if price < alert.below]


with DAG("nested_price_alert", params={"floor": 2000}):
    PriceAlertOperator(
        task_id="alerts",
        url="{{ var.value.fund_url }}/funds/metals/{{ ds }}",
        alerts=[
            Alert("Under the floor on {{ ds }}", below="{{ params.floor }}"),
            Alert("Under the launch price", below=1000),
        ],
    )
