"""Streams typed rows from a CSV file. What has one reading is accepted; anything else is an error."""

from strict_csv.reader import BadFile, read_rows

__all__ = ["BadFile", "read_rows"]
