"""`pediabench judge-check --grades`: a judge's agreement with people who graded the answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    DataVersion,
    Edition,
    Question,
    QuestionType,
    Reply,
    Ungraded,
    Verdict,
    combine_versions,
)
from pediabench_lm.report.plain_text import blocks, text_table
from pediabench_lm.review.agreement import (
    agreement_of,
    between_raters,
    grades_by_answer,
    scores_by_rater,
    without_copies,
)
from pediabench_lm.review.records import PairAgreement, RaterAgreement
from pediabench_lm.review.report_tables import judge_grid, raters_grid
from pediabench_lm.review.sheet_reader import read_reviews

_FEWEST_ANSWERS = 30
_LEAST_KAPPA = 0.6


@dataclass(frozen=True)
class GradedAnswer:
    """An answer that people have graded."""

    question: Question  # its id is unique among the answers
    reply: Reply
    people_score: float  # the raters' mean
    by_rater: Mapping[str, float] = field(default_factory=dict)


class GradedSheets(NamedTuple):
    answers: list[GradedAnswer]
    edition: Edition
    notes: list[Message]


class TypeAgreement(PairAgreement):
    """The agreement on one type, since the scales differ."""

    type: QuestionType


@dataclass(frozen=True)
class Agreement:
    """The check's result. As a string it is a table with its conclusion."""

    types: Sequence[TypeAgreement]
    ungraded: int  # by the judge, and so left out
    raters: Sequence[RaterAgreement] = ()

    @property
    def passed(self) -> bool:
        kappas = self._kappas().values()
        return not self.ungraded and bool(kappas) and min(kappas) >= _LEAST_KAPPA

    def conclusion(self) -> str:
        """A sentence that starts with PASS, FAIL, INCOMPLETE or INCONCLUSIVE."""
        kappas = self._kappas()
        enough = f"{_FEWEST_ANSWERS} answers or more, of differing quality"
        if self.ungraded:
            return f"INCOMPLETE: {self.ungraded:,} answers have no grade from the judge."
        if not kappas:
            return f"INCONCLUSIVE: a conclusion about a type needs {enough}."
        if not self.passed:
            weak = [label for label, kappa in kappas.items() if kappa < _LEAST_KAPPA]
            return f"FAIL: weighted kappa is under {_LEAST_KAPPA} on {' and '.join(weak)}."
        unknown = [kind.label for kind in JUDGED_TYPES if kind.label not in kappas]
        rest = f" A conclusion about {unknown[0]} needs {enough}." if unknown else ""
        return f"PASS: weighted kappa is {_LEAST_KAPPA} or more on {' and '.join(kappas)}.{rest}"

    def _kappas(self) -> dict[str, float]:
        """The kappa of each type that has enough answers for a conclusion, by its label."""
        return {
            row.type.label: row.kappa
            for row in self.types
            if row.answers >= _FEWEST_ANSWERS and row.kappa is not None
        }

    def __str__(self) -> str:
        grids = [judge_grid({row.type: row for row in self.types})] if self.types else []
        if self.raters:
            grids.append(raters_grid(self.raters))
        return blocks([*map(text_table, grids), self.conclusion()])


def read_graded_answers(paths: Iterable[str | Path]) -> GradedSheets:
    """Read the answers that people graded, in review sheets, reports' workbooks or others."""
    cells, notes = read_reviews(paths)
    grades, copies = without_copies([cell.grade for cell in cells])
    shown = {cell.grade.key: cell for cell in cells if cell.grade.score is not None}
    answers, seen = [], set()
    for key, by_rater in grades_by_answer(grades).items():
        question = shown[key].question
        if question.id in seen:  # verdicts are found by id, and another model has answered it too
            question = replace(question, id=f"{question.id}-{key[1]}")
        seen.add(question.id)
        scores = scores_by_rater(by_rater)
        reply = Reply(shown[key].answer)
        answers.append(GradedAnswer(question, reply, fmean(scores.values()), scores))
    editions = [cell.edition for cell in cells if cell.edition]
    if any(answer.question.has_own_key for answer in answers):  # those are not the official ones
        editions.append("modified")
    edition = combine_versions([DataVersion(edition, {}) for edition in editions]).edition
    return GradedSheets(answers, edition, [*notes, *copies])


def measure_agreement(
    answers: Sequence[GradedAnswer], verdicts: Mapping[str, Verdict | Ungraded]
) -> Agreement:
    """Compare a judge's verdicts, by question id, with people's grades."""
    pairs: dict[QuestionType, list[tuple[float, float]]] = {kind: [] for kind in JUDGED_TYPES}
    for answer in answers:
        verdict = verdicts[answer.question.id]
        if isinstance(verdict, Verdict):
            pairs[answer.question.type].append((answer.people_score, verdict.score))
    return Agreement(
        [_type_agreement(kind, scores) for kind, scores in pairs.items() if scores],
        ungraded=len(answers) - sum(map(len, pairs.values())),
        raters=between_raters([(answer.question.type, answer.by_rater) for answer in answers]),
    )


def _type_agreement(kind: QuestionType, pairs: list[tuple[float, float]]) -> TypeAgreement:
    people, judge = zip(*pairs, strict=True)
    return TypeAgreement(type=kind, **dict(agreement_of(people, judge)))
