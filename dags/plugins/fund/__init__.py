"""Hooks, operators and parsing for a commodity fund's web site and API."""
