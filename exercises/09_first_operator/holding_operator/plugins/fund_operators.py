from airflow.sdk import BaseOperator, Context, Variable
from scraper import FundScraper

# TODO: HoldingOperator.
