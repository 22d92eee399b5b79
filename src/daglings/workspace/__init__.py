"""The learner's own copy of the course, and their progress through it."""

from daglings.workspace.work import Standing, Workspace

__all__ = ["Standing", "Workspace"]
