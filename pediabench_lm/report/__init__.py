"""A Scorecard as terminal text, JSON, Markdown, a workbook and a page. No arithmetic."""

from pediabench_lm.report.outputs import write_outputs
from pediabench_lm.report.terminal import render_terminal

__all__ = ["render_terminal", "write_outputs"]
