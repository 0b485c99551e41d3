"""Any input as a run of replies, and our own run folder."""

from pediabench_lm.runs.inputs import load_run
from pediabench_lm.runs.run import Run

__all__ = ["Run", "load_run"]
