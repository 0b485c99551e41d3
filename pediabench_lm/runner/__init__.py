"""Asking a model the questions and keeping each reply as it comes."""

from pediabench_lm.runner.forecast import forecast_run
from pediabench_lm.runner.repeat import settings_of
from pediabench_lm.runner.robustness import forecast_robustness, run_robustness
from pediabench_lm.runner.run import RunOutcome, run_model
from pediabench_lm.runner.settings import RunSettings

__all__ = [
    "RunOutcome",
    "RunSettings",
    "forecast_robustness",
    "forecast_run",
    "run_model",
    "run_robustness",
    "settings_of",
]
