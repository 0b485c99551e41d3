"""`python -m pediabench_lm` is the pediabench command."""

from pediabench_lm.cli.main import main

main()
