"""Every table of a report, in the order that the Markdown and the workbook give them."""

from pediabench_lm.report import diagnostic_tables, score_tables
from pediabench_lm.report.grid import Grid
from pediabench_lm.scoring.scorecard import Scorecard


def summary_tables(card: Scorecard) -> list[Grid]:
    tables = (
        score_tables.totals_table(card),
        score_tables.types_table(card),
        score_tables.groups_table(card),
        score_tables.group_types_table(card),
        score_tables.levels_table(card),
        score_tables.baselines_table(card),
        diagnostic_tables.replies_table(card),
        diagnostic_tables.pairing_table(card),
        *diagnostic_tables.confusion_tables(card),
        diagnostic_tables.flagged_table(card),
        diagnostic_tables.judge_table(card),
        diagnostic_tables.jury_table(card),
        score_tables.paper_table(card),
        diagnostic_tables.setup_table(card),
    )
    return [table for table in tables if table]
