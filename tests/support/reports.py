"""Runs that stretch the report's outputs, and reading those outputs back."""

from dataclasses import replace

import openpyxl

from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.provenance import ModelInfo
from pediabench_lm.core.records import JudgeIdentity, Reply, Ungraded, Verdict
from tests.support.runs import scripted_run

HOSTILE_NAME = "<img src=x onerror=alert(1)> | **b** [a](http://x.invalid) \x1b[2J\n# 模型"
HOSTILE_REPLIES = (
    "<script>alert(1)</script>",
    "</script><!--<script><img src=x onerror=alert(2)>",
    "=SUM(A1)",
    "\x1b[31mred\x1b]0;title\x07",
    "nul\x00 bell\x07 flipped\u202e lone\ud800",
    "{{ 7 * 7 }} &amp; \u2028",
    "长" * 40_000 + "结尾",
)
SHOWN_REPLIES = (
    *HOSTILE_REPLIES[:3],
    r"\x1b[31mred\x1b]0;title\x07",
    "nul\\x00 bell\\x07 flipped\\u202e lone\ufffd",
    *HOSTILE_REPLIES[5:],
)


def with_provenance(run, **changes):
    assert changes.keys() <= type(run.provenance).model_fields.keys()
    return replace(run, provenance=run.provenance.model_copy(update=changes))


def essay_ids(run):
    return [key for key in run.replies if key.startswith("es-")]


def hostile_run():
    """Its first essays are HOSTILE_REPLIES. Its names, notes and reasons are hostile too."""
    run = scripted_run(HOSTILE_NAME, graded=True)
    replies = dict(zip(essay_ids(run), map(Reply, HOSTILE_REPLIES), strict=False))
    verdicts = {key: Verdict(1, HOSTILE_NAME, HOSTILE_NAME) for key in replies}
    run = replace(run, replies={**run.replies, **replies}, verdicts={**run.verdicts, **verdicts})
    judge = JudgeIdentity("openai", (HOSTILE_NAME,), rubric="v1")
    return with_provenance(
        run,
        model=ModelInfo.model_construct(name=HOSTILE_NAME),
        judge=judge,
        notices=(Message("text", text=HOSTILE_NAME),),
    )


def jury_run(ungraded=0):
    """Two jurors give every answer 4 and 2. The first essays may be left ungraded."""
    run = scripted_run(graded=True)
    votes = {"juror-a": 4, "juror-b": 2}
    sub_scores = {"completeness": 2.5, "fluency": 5, "accuracy": 1}
    verdicts = {
        key: Verdict(3, "jury", "评审意见甲", sub_scores if key.startswith("es-") else {}, votes)
        for key in run.verdicts
    }
    verdicts |= {key: Ungraded(verbatim("juror-a: timed out")) for key in essay_ids(run)[:ungraded]}
    judge = JudgeIdentity("openai", tuple(votes), "spare", "v7")
    return with_provenance(replace(run, verdicts=verdicts), judge=judge)


def sheet_cells(path, name):
    return [list(row) for row in openpyxl.load_workbook(path)[name].iter_rows()]


def sheet_values(path, name):
    return [[cell.value for cell in row] for row in sheet_cells(path, name)]


def sheet_records(path, name):
    """The rows of a table of questions by id, each by column name."""
    rows = sheet_values(path, name)
    start = next(place for place, row in enumerate(rows) if row[0] == "Id")
    return {row[0]: dict(zip(rows[start], row, strict=True)) for row in rows[start + 1 :]}


def workbook_text(path):
    sheets = openpyxl.load_workbook(path, read_only=True)
    rows = (row for sheet in sheets for row in sheet.iter_rows(values_only=True))
    return "\n".join(str(value) for row in rows for value in row if value is not None)
