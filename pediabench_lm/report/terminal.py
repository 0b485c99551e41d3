"""A scorecard as plain text."""

from pediabench_lm.report import paper_scale
from pediabench_lm.report.headline import (
    beside_the_score,
    headline,
    headline_sentence,
    how_asked,
    model_name,
    other_warnings,
    scorer_name,
    with_caveats,
)
from pediabench_lm.report.plain_text import blocks, paragraph, text_table
from pediabench_lm.report.tables import lead_figures, terminal_tables
from pediabench_lm.scoring.scorecard import Scorecard


def render_terminal(card: Scorecard) -> str:
    """The details come first, so that the headline and its caveats are what stays on screen."""
    grids = terminal_tables(card)
    warnings = "\n".join(paragraph(warning, "Warning: ") for warning in other_warnings(card))
    return blocks([*map(text_table, grids), warnings, _result(card)])


def _result(card: Scorecard) -> str:
    lines = [paragraph(model_name(card), "Model:   "), paragraph(card.weighting, "Weights: ")]
    if card.levels:
        lines.append(
            paragraph("A harder ToF or MC question is worth more: 0.5 to 2 points.", " " * 9)
        )
    if card.provenance.judge:
        lines.append(paragraph(str(card.provenance.judge), "Judge:   "))
    for number, line in enumerate(how_asked(card)):
        lines.append(paragraph(line, ("" if number else "Asked:").ljust(len("Weights: "))))
    lines.append(paragraph(scorer_name(card), "Scoring: "))
    lines += ["", paragraph(headline_sentence(card)), paragraph(headline(card).scope, "  ")]
    if estimate := paper_scale.lead_estimate(card):
        lines.append(paragraph(f"{paper_scale.TITLE.english}: {estimate.english}"))
    if place := paper_scale.place_of(card):
        among = (
            f"Among the paper's models: {place.english}. {paper_scale.OTHER_DIFFERENCES.english}"
        )
        lines.append(paragraph(among, "  "))
    for figure in lead_figures(card):
        sentence = f"{figure.name.english}: {figure.value} (95% interval {figure.interval})"
        lines.append(paragraph(with_caveats(sentence, card)))
    for caveat in beside_the_score(card):
        lines += [paragraph(caveat.english, "  ! "), paragraph(caveat.chinese, "    ")]
    return "\n".join(lines)
