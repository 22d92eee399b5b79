"""A Jupyter course on Apache Airflow 3 templating and operators."""
