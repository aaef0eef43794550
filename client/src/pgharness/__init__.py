"""A Python client for the PostgreSQL extension harness."""

__version__ = "0.2.0"
