"""A scored run as one offline page."""

from html import escape

from pediabench_lm.report.terminal import render_terminal
from pediabench_lm.runs.scored import ScoredRun


def render_report_page(scored: ScoredRun, question_text: bool) -> str:
    return f'<!doctype html><meta charset="utf-8"><pre>{escape(render_terminal(scored.card))}</pre>'
