"""`pediabench judge-check --grades`: a judge's agreement with people who graded the answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pediabench_lm.core.errors import InputError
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
from pediabench_lm.review.agreement import (
    agreement_of,
    between_raters,
    grades_by_answer,
    scores_by_rater,
    without_copies,
)
from pediabench_lm.review.records import PairAgreement, RaterAgreement
from pediabench_lm.review.sheet_reader import read_reviews
from pediabench_lm.runs.inputs import load_run
from pediabench_lm.scoring.rules import answer_in

_FEWEST_ANSWERS = 30
_LEAST_KAPPA = 0.6

_HEADING = "Type         Answers  Weighted kappa        Spearman      Mean error            Bias"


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
        lines = [_HEADING, *(_lines(row.type, row) for row in self.types)]
        for pair in self.raters:
            lines += ["", f"Between {' and '.join(pair.raters)}:", _lines(pair.type, pair)]
        return "\n".join([*lines, "", self.conclusion()])


def read_graded_answers(paths: Iterable[str | Path]) -> GradedSheets:
    """Read the answers that people graded, in review sheets, reports' workbooks or other sheets.

    A folder stands for the run in it, whose grades came from a sheet's 人工评分 column.
    """
    files = [Path(path).expanduser() for path in paths]
    if any(path.is_dir() for path in files):
        return _from_run(files)
    cells, notes = read_reviews(files)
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
    edition = _edition_of(answers, [cell.edition for cell in cells if cell.edition])
    return GradedSheets(answers, edition, [*notes, *copies])


def graded_by_people(
    questions: Mapping[str, Question],
    replies: Mapping[str, Reply],
    grades: Mapping[str, Verdict | Ungraded],
) -> list[GradedAnswer]:
    """Select a run's answers that people graded. Empty ones would flatter the judge."""
    return [
        GradedAnswer(questions[id_], replies[id_], grade.score)
        for id_, grade in grades.items()
        if isinstance(grade, Verdict) and grade.judge == "people" and answer_in(replies[id_])
    ]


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


def _from_run(folders: list[Path]) -> GradedSheets:
    run = load_run(folders)
    answers = graded_by_people(run.questions, run.replies, run.verdicts)
    if not answers:
        raise InputError(f"{run.source} is a folder. Give the sheets in which people graded.")
    edition = _edition_of(answers, [run.provenance.data.edition])
    return GradedSheets(answers, edition, list(run.provenance.notices))


def _edition_of(answers: Sequence[GradedAnswer], editions: list[Edition]) -> Edition:
    """The data's edition. A sheet's own questions are not official, whatever was open."""
    if any(answer.question.has_own_key for answer in answers):
        editions = [*editions, "modified"]
    return combine_versions([DataVersion(edition, {}) for edition in editions]).edition


def _type_agreement(kind: QuestionType, pairs: list[tuple[float, float]]) -> TypeAgreement:
    people, judge = zip(*pairs, strict=True)
    return TypeAgreement(type=kind, **dict(agreement_of(people, judge)))


def _lines(kind: QuestionType, found: PairAgreement) -> str:
    """A line of figures, and under it their intervals."""
    scale = f"{kind.label} (0-{kind.max_points})"
    values, intervals = f"{scale:<12}{found.answers:>8,}", "  95% interval".ljust(20)
    for figure in found.shown_figures():
        value = "-" if figure.value is None else format(figure.value, figure.pattern)
        values += value.rjust(16)
        intervals += figure.interval_text("-").rjust(16)
    return f"{values}\n{intervals}" if found.bias_interval else values
