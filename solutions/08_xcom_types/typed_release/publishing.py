"""A stand-in for the team's shared tasks. The grader swaps in its own."""

from airflow.sdk import task


@task
def publish(files, copies, version):
    print(f"Publishing {len(files)} files as version {version}, in {copies} copies")
