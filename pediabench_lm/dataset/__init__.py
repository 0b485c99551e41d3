"""Find or download the workbooks, repair their layout and convert them."""

from pediabench_lm.dataset.workbooks import (
    Workbook,
    data_version,
    load_exact_workbook,
    load_questions,
    load_workbook,
)

__all__ = ["Workbook", "data_version", "load_exact_workbook", "load_questions", "load_workbook"]
