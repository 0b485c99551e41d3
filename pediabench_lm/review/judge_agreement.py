"""How well a judge's grades agree with people's grades of the same answers."""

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
from pediabench_lm.review.figures import between_raters, grades_by_answer, without_copies
from pediabench_lm.review.records import RaterAgreement
from pediabench_lm.review.statistics import PairAgreement, agreement_of
from pediabench_lm.scoring.rules import answer_in

FEWEST_ANSWERS = 30
LEAST_KAPPA = 0.6

_FIGURES = {"kappa": ".2f", "spearman": ".2f", "mean_error": ".2f", "bias": "+.2f"}
_HEADING = "Type         Answers  Weighted kappa        Spearman      Mean error            Bias"


@dataclass(frozen=True)
class GradedAnswer:
    question: Question  # its id is unique among the answers
    reply: Reply
    people_score: float  # the raters' mean
    by_rater: Mapping[str, float] = field(default_factory=dict)


class GradedSheets(NamedTuple):
    answers: list[GradedAnswer]
    edition: Edition
    notes: list[Message]


class TypeAgreement(PairAgreement):
    """Per type, since the scales differ. With a bias above 0, the judge is the more generous."""

    type: QuestionType

    def __str__(self) -> str:
        return _lines(self.type, self)


def _lines(kind: QuestionType, found: PairAgreement) -> str:
    """The figures, and under them their intervals."""
    figures, spans = f"{f'{kind.label} (0-{kind.max_points})':<12}{found.answers:>8,}", ""
    for name, pattern in _FIGURES.items():
        value, ends = getattr(found, name), getattr(found, f"{name}_interval")
        figures += f"{'-' if value is None else format(value, pattern):>16}"
        spans += f"{f'[{ends[0]:{pattern}}, {ends[1]:{pattern}}]' if ends else '-':>16}"
    return f"{figures}\n{'  95% interval':<20}{spans}" if found.bias_interval else figures


@dataclass(frozen=True)
class Agreement:
    types: Sequence[TypeAgreement]
    ungraded: int  # by the judge, and so left out
    raters: Sequence[RaterAgreement] = ()

    @property
    def passed(self) -> bool:
        return self.conclusion().startswith("PASS")

    def conclusion(self) -> str:
        if self.ungraded:
            return f"INCOMPLETE: {self.ungraded:,} answers have no grade from the judge."
        kappas = {
            row.type.label: row.kappa
            for row in self.types
            if row.answers >= FEWEST_ANSWERS and row.kappa is not None
        }
        if weak := [label for label, kappa in kappas.items() if kappa < LEAST_KAPPA]:
            return f"FAIL: weighted kappa is under {LEAST_KAPPA} on {' and '.join(weak)}."
        enough = f"{FEWEST_ANSWERS} answers or more, of differing quality"
        if not kappas:
            return f"INCONCLUSIVE: a conclusion about a type needs {enough}."
        untold = [kind.label for kind in JUDGED_TYPES if kind.label not in kappas]
        rest = f" A conclusion about {untold[0]} needs {enough}." if untold else ""
        return f"PASS: weighted kappa is {LEAST_KAPPA} or more on {' and '.join(kappas)}.{rest}"

    def __str__(self) -> str:
        lines = [_HEADING, *map(str, self.types)]
        for pair in self.raters:
            lines += ["", f"Between {' and '.join(pair.raters)}:", _lines(pair.type, pair)]
        return "\n".join([*lines, "", self.conclusion()])


def read_graded_answers(paths: Iterable[str | Path]) -> GradedSheets:
    """From review sheets, reports' workbooks or other sheets, of any models and any raters.

    A folder stands for the run in it, whose grades came from a sheet's 人工评分 column.
    """
    from pediabench_lm.review.sheet_reader import read_reviews
    from pediabench_lm.runs.inputs import load_run

    files = [Path(path).expanduser() for path in paths]
    if any(path.is_dir() for path in files):
        run = load_run(files)
        if answers := graded_by_people(run.questions, run.replies, run.verdicts):
            edition = _edition_of(answers, [run.provenance.data.edition])
            return GradedSheets(answers, edition, list(run.provenance.notices))
        raise InputError(f"{run.source} is a folder. Give the sheets in which people graded.")
    cells, notes = read_reviews(files)
    grades, copies = without_copies([cell.grade for cell in cells])
    shown = {(c.grade.id, c.grade.answer): c for c in cells if c.grade.score is not None}
    answers, seen = [], set()
    for key, by_rater in grades_by_answer(grades).items():
        question = shown[key].question
        if question.id in seen:  # verdicts are found by id, and another model has answered it too
            question = replace(question, id=f"{question.id}-{key[1]}")
        seen.add(question.id)
        scores = {rater: grade.score or 0 for rater, grade in by_rater.items()}
        reply = Reply(shown[key].answer)
        answers.append(GradedAnswer(question, reply, fmean(scores.values()), scores))
    edition = _edition_of(answers, [cell.edition for cell in cells if cell.edition])
    return GradedSheets(answers, edition, [*notes, *copies])


def _edition_of(answers: Sequence[GradedAnswer], editions: list[Edition]) -> Edition:
    """A sheet's own questions are not the official data, whichever workbooks were open."""
    if any(answer.question.has_own_key for answer in answers):
        editions = [*editions, "modified"]
    return combine_versions([DataVersion(edition, {}) for edition in editions]).edition


def graded_by_people(
    questions: Mapping[str, Question],
    replies: Mapping[str, Reply],
    grades: Mapping[str, Verdict | Ungraded],
) -> list[GradedAnswer]:
    """Empty answers are left out: a rule grades them, and they would flatter the judge."""
    return [
        GradedAnswer(questions[id_], replies[id_], grade.score)
        for id_, grade in grades.items()
        if isinstance(grade, Verdict) and grade.judge == "people" and answer_in(replies[id_])
    ]


def measure_agreement(
    answers: Sequence[GradedAnswer], verdicts: Mapping[str, Verdict | Ungraded]
) -> Agreement:
    pairs: dict[QuestionType, list[tuple[float, float]]] = {kind: [] for kind in JUDGED_TYPES}
    for answer in answers:
        if isinstance(verdict := verdicts[answer.question.id], Verdict):
            pairs[answer.question.type].append((answer.people_score, verdict.score))
    return Agreement(
        [_type_agreement(kind, scores) for kind, scores in pairs.items() if scores],
        ungraded=len(answers) - sum(map(len, pairs.values())),
        raters=between_raters([(answer.question.type, answer.by_rater) for answer in answers]),
    )


def _type_agreement(kind: QuestionType, pairs: list[tuple[float, float]]) -> TypeAgreement:
    people, judge = zip(*pairs, strict=True)
    return TypeAgreement(type=kind, **dict(agreement_of(people, judge)))
