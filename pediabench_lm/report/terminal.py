"""A scorecard as plain text."""

from dataclasses import replace

from pediabench_lm.benchmark import QuestionType
from pediabench_lm.report.diagnostic_tables import jury_table, replies_table
from pediabench_lm.report.figures import percent
from pediabench_lm.report.headline import headline, headline_sentence, model_name, other_warnings
from pediabench_lm.report.plain_text import blocks, paragraph, table
from pediabench_lm.report.score_tables import groups_table, totals_table, types_table
from pediabench_lm.scoring.scorecard import Scorecard


def render_terminal(card: Scorecard) -> str:
    """The details come first, so that the headline and its caveats are what stays on screen."""
    types = types_table(card)
    if (strict := card.types[QuestionType.PA].strict_score) is not None:
        types = replace(types, notes=[f"PA by the strict rule: {percent(strict)}%.", *types.notes])
    grids = (groups_table(card), replies_table(card), jury_table(card), types, totals_table(card))
    warnings = "\n".join(paragraph(warning, "Warning: ") for warning in other_warnings(card))
    return blocks([*(table(grid) for grid in grids if grid), warnings, _result(card)])


def _result(card: Scorecard) -> str:
    lines = [paragraph(model_name(card), "Model:   "), paragraph(card.weighting, "Weights: ")]
    if card.provenance.judge:
        lines.append(paragraph(str(card.provenance.judge), "Judge:   "))
    lines += ["", paragraph(headline_sentence(card)), paragraph(headline(card).scope, "  ")]
    for caveat in card.caveats:
        lines += [paragraph(caveat.english, "  ! "), paragraph(caveat.chinese, "    ")]
    return "\n".join(lines)
