"""A run: one model's replies, whatever they were read from."""

from abc import ABC, abstractmethod
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pediabench_lm.core.conditions import Conditions, Unknown
from pediabench_lm.core.formats import Json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import Provenance
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    JudgeIdentity,
    Question,
    QuestionType,
    Reply,
    Ungraded,
    Verdict,
)
from pediabench_lm.core.served_names import ServedAs, is_own_name
from pediabench_lm.core.thinking import set_thinking_apart
from pediabench_lm.scoring.weights import ColumnMeaning, DifficultyTable


@dataclass(frozen=True)
class Judge:
    """One source of grades. Grades of different judges are never mixed."""

    identity: JudgeIdentity
    origin: str | None = None  # a fingerprint of its endpoints or weights
    # The rubric's full text, so that the folder holds it.
    rubric: Mapping[str, str] = field(default_factory=dict, compare=False)


Verdicts = Mapping[str, Verdict | Ungraded]  # by question id
EvidenceT = TypeVar("EvidenceT", bound="Evidence")


class Evidence(ABC):
    """What a feature keeps with a run, in a file of the run folder. It changes no score."""

    file: ClassVar[str]

    @classmethod
    def of(cls: type[EvidenceT], run: "Run") -> EvidenceT | None:
        """The evidence of this kind that a run has."""
        found = run.evidence.get(cls.file)
        return found if isinstance(found, cls) else None

    @classmethod
    @abstractmethod
    def read(cls, folder: Path) -> "Evidence | None":
        """Read it from a run folder. Return None if the folder has none."""

    @classmethod
    @abstractmethod
    def merge(cls, runs: Sequence["Run"]) -> "Evidence":
        """Join it from the parts of one run, of which at least one has it."""

    @abstractmethod
    def lines(self, *, with_comments: bool) -> Iterator[Json]:
        """The lines of its file, for a copy of the run."""

    def lines_to_append(self, stored: "Run") -> Sequence[Json]:
        """The lines that a report adds to the run's own folder, which holds `stored`."""
        return ()

    def carry_over(self, run: "Run") -> "Run":
        """Give a run what it should keep of this, when it is saved over this one's folder."""
        return run

    def is_lost_by(self, run: "Run") -> bool:
        """Whether saving that run over this one's folder would lose some of this."""
        return False

    def comments(self) -> set[Hashable]:
        """Its entries with people's free text, which may quote a question."""
        return set()


@dataclass(frozen=True, repr=False)
class Run:
    """Every mapping is by question id. A question with no reply is missing, and is not here.

    A sheet's row that matches no workbook question has a Question made from its own key, with no
    text, under an id that no workbook has.
    """

    source: str  # what it was read from, for messages; never stored
    provenance: Provenance
    questions: Mapping[str, Question]
    replies: Mapping[str, Reply]
    verdicts: Verdicts = field(default_factory=dict)  # of the judge that `provenance` names
    judge_origin: str | None = None  # a fingerprint of the endpoints or weights behind the verdicts
    table: DifficultyTable | None = None  # outranks the column
    difficulty_column: Mapping[str, float] = field(default_factory=dict)  # a sheet's 难度系数
    column_meaning: ColumnMeaning | None = None  # None until the user chooses: read as Dc
    harness_weighting: str | None = None  # the table behind lm-eval's weighted_score, if any
    other_verdicts: Sequence[tuple[Judge, Verdicts]] = ()  # other judges', kept but not scored
    references: Sequence["Run"] = ()  # complete runs that sharpen a sample; never stored
    excluded: frozenset[str] | None = None  # ids that the scores are also shown without
    reader: str | None = None  # the judge behind `readings`
    readings: Mapping[str, str] = field(default_factory=dict)  # where the rules find no answer
    evidence: Mapping[str, Evidence] = field(default_factory=dict)  # by the name of its file
    folder: Path | None = field(default=None, compare=False)  # the one run folder that it is
    judge_rubric: Mapping[str, str] = field(default_factory=dict, compare=False)  # see `Judge`

    def __repr__(self) -> str:
        return f"<Run of {len(self.replies):,} replies from {self.source}>"

    @property
    def grades_given(self) -> dict[str, Verdict]:
        """The verdicts, without the answers that are ungraded."""
        return {key: v for key, v in self.verdicts.items() if isinstance(v, Verdict)}

    @property
    def all_verdicts(self) -> list[tuple[Judge, Verdicts]]:
        """Every judge's. The one that is scored comes last."""
        named = self.provenance.judge
        own = [(Judge(named, self.judge_origin, self.judge_rubric), self.verdicts)] if named else []
        return [*self.other_verdicts, *own]

    def with_verdicts(self, judge: Judge, verdicts: Verdicts) -> "Run":
        """The run as this judge graded it, with more verdicts. A grade is never taken away."""
        earlier = {k: v for j, part in self.all_verdicts if j == judge for k, v in part.items()}
        given = {k: v for k, v in earlier.items() if isinstance(v, Verdict)}
        new = {k: v for k, v in verdicts.items() if isinstance(v, Verdict) or k not in given}
        return replace(
            self,
            provenance=self.provenance.model_copy(update={"judge": judge.identity}),
            judge_origin=judge.origin,
            judge_rubric=judge.rubric,
            verdicts=earlier | new,
            other_verdicts=tuple(entry for entry in self.all_verdicts if entry[0] != judge),
        )

    def with_check_from(self, others: Iterable["Run"]) -> "Run":
        """With the first check of its judge that it or one of the others holds."""
        for check in filter(None, (run.provenance.judge_check for run in (self, *others))):
            if (check.judge, check.origin) == (self.provenance.judge, self.judge_origin):
                provenance = self.provenance.model_copy(update={"judge_check": check})
                return replace(self, provenance=provenance)
        return self

    def ungraded_by(self, judge: Judge) -> list[tuple[Question, Reply]]:
        """The ES and CA answers of which the run has no grade by this judge."""
        graded = self.with_verdicts(judge, {}).grades_given
        return [answer for answer in self.answers(*JUDGED_TYPES) if answer[0].id not in graded]

    def with_failed(self, planned: Iterable[Question]) -> "Run":
        """Those of these questions that have no reply were to be asked, and have failed."""
        failed = {q.id: q.group for q in planned if q.id not in self.replies}
        update = {"failed": {**self.provenance.failed, **failed}}
        return replace(self, provenance=self.provenance.model_copy(update=update))

    def without(self, ids: Container[str]) -> "Run":
        """As if these questions had not been asked."""
        questions = {key: q for key, q in self.questions.items() if key not in ids}
        replies = {key: self.replies[key] for key in questions}
        return replace(self.without_grades(ids), questions=questions, replies=replies)

    def without_grades(self, ids: Container[str]) -> "Run":
        def kept(verdicts: Verdicts) -> Verdicts:
            return {key: verdict for key, verdict in verdicts.items() if key not in ids}

        others = tuple((judge, kept(verdicts)) for judge, verdicts in self.other_verdicts)
        return replace(self, verdicts=kept(self.verdicts), other_verdicts=others)

    def with_evidence(self, evidence: Evidence) -> "Run":
        return replace(self, evidence={**self.evidence, evidence.file: evidence})

    def with_thinking_apart(self) -> "Run":
        return replace(self, replies={k: set_thinking_apart(r) for k, r in self.replies.items()})

    def with_notes(self, *notes: Message) -> "Run":
        return replace(self, provenance=self.provenance.with_notes(*notes))

    def conditions(self, among: Iterable[QuestionType] = QuestionType, **more: Any) -> Conditions:
        """Of the types that the run has, among some."""
        present = {question.type for question in self.questions.values()}
        types = [kind for kind in among if kind in present or kind in self.provenance.setups]
        judged = any(kind in JUDGED_TYPES for kind in types)
        judge = self.provenance.judge if judged and self.grades_given else None
        return Conditions.of(
            self.provenance,
            types,
            questions=frozenset(self.replies),
            graded=judge is not None if judged else None,
            judge=judge and judge.in_full(),
            judge_served_as=self._judge_served_as() if judge else None,
            people=Unknown() if judge and judge.backend == "people" else None,
            default_table=self.table and self.table.title,
            column_meaning=self.column_meaning,
            **more,
        )

    def _judge_served_as(self) -> ServedAs | None:
        """Only where a server's name says more than the judge's own."""
        names = {
            pair for verdict in self.grades_given.values() for pair in verdict.served_as.items()
        }
        return ServedAs.of((name for judge, name in names if not is_own_name(name, judge)), "")

    def answers(self, *types: QuestionType) -> list[tuple[Question, Reply]]:
        """Questions with their replies, of some types or of all, in the workbooks' order."""
        order = {kind: place for place, kind in enumerate(types or QuestionType)}
        questions = [question for question in self.questions.values() if question.type in order]
        questions.sort(key=lambda question: (order[question.type], len(question.id), question.id))
        return [(question, self.replies[question.id]) for question in questions]


def model_labels(runs: Sequence[Run]) -> list[str]:
    """A distinct short name for each run: its model's, or else its file's or folder's."""
    models = [run.provenance.model.name for run in runs]
    places = [Path(run.source).name or run.source for run in runs]
    labels = [
        model if model and models.count(model) == 1 else f"{model} ({place})" if model else place
        for model, place in zip(models, places, strict=True)
    ]
    return [
        label if labels.count(label) == 1 else f"{label} #{number}"
        for number, label in enumerate(labels, 1)
    ]
