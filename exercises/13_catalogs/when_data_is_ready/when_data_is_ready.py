from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset
from datasets import RIVERS, WEATHER

with DAG("weather_feed", schedule="0 6 * * *"):
    BashOperator(task_id="save", bash_command="echo Weather saved")

with DAG("river_feed", schedule="30 6 * * *"):
    BashOperator(task_id="save", bash_command="echo Levels saved")

with DAG("flood_report", schedule="0 7 * * *"):
    BashOperator(task_id="report", bash_command="echo Report written")
