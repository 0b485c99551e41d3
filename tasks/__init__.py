"""PediaBench's lm-eval tasks. A wheel installs this folder as `pediabench_lm_tasks`."""
