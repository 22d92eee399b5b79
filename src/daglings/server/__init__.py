"""A real Airflow on a workspace: scheduler, DAG processor, triggerer and web UI, on loopback only."""

from daglings.server.deployment import Deployment, running

__all__ = ["Deployment", "running"]
