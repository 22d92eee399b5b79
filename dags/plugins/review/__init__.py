"""Talks to the review service: asks a person for a decision, or has the service run a job."""
