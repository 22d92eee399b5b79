"""Grading a class: from a download of submissions to marks, gradebooks and feedback."""
