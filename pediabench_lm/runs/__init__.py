"""Asking a model, and keeping its replies and grades in a run folder."""
