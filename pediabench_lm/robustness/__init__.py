"""Asking questions in other ways, to see whether a score means knowledge."""
