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

Verdicts = Mapping[str, Verdict | Ungraded]  # by question id
EvidenceT = TypeVar("EvidenceT", bound="Evidence")


@dataclass(frozen=True)
class Judge:
    """One source of grades. Grades of different judges are never mixed."""

    identity: JudgeIdentity
    origin: str | None = None  # a fingerprint of its endpoints or weights
    # The rubric's full text, so that the folder holds it.
    rubric: Mapping[str, str] = field(default_factory=dict, compare=False)


class Evidence(ABC):
    """What a feature keeps with a run, in a file of the run folder. It changes no score."""

    file: ClassVar[str]

    @classmethod
    def of(cls: type[EvidenceT], run: "Run") -> EvidenceT | None:
        """Return the evidence of this kind that a run has, if any."""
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
        """Yield the lines of its file, for a copy of the run."""

    def lines_to_append(self, stored: "Run") -> Sequence[Json]:
        """Return the lines that a report adds to the run's own folder, which holds `stored`."""
        return ()

    def carry_over(self, run: "Run") -> "Run":
        """Give a run what it should keep of this, when it is saved over this one's folder."""
        return run

    def is_lost_by(self, run: "Run") -> bool:
        """Whether saving that run over this one's folder would lose some of this."""
        return False

    def comments(self) -> set[Hashable]:
        """Return its entries with people's free text, which may quote a question."""
        return set()


@dataclass(frozen=True, repr=False)
class Run:
    """One model's replies, with their questions, their grades and where they came from.

    Every mapping is by question id. A question with no reply is missing, and is not here.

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
    column_meaning: ColumnMeaning | None = None  # None until the user or the replies decide
    harness_weighting: str | None = None  # the table behind lm-eval's weighted_score, if any
    other_verdicts: Sequence[tuple[Judge, Verdicts]] = ()  # other judges', kept but not scored
    references: Sequence["Run"] = ()  # complete runs that sharpen a sample; never stored
    excluded: frozenset[str] | None = None  # ids that the scores are also shown without
    reader: str | None = None  # the judge behind `readings`
    readings: Mapping[str, str] = field(default_factory=dict)  # where the rules find no answer
    evidence: Mapping[str, Evidence] = field(default_factory=dict)  # by the name of its file
    folder: Path | None = field(default=None, compare=False)  # the one run folder that it is
    judge_rubric: Mapping[str, str] = field(default_factory=dict, compare=False)  # see `Judge`
    name: str | None = field(default=None, compare=False)  # a submission's; never stored

    def __repr__(self) -> str:
        return f"<Run of {len(self.replies):,} replies from {self.source}>"

    @property
    def grades_given(self) -> dict[str, Verdict]:
        """The verdicts, without the answers that are ungraded."""
        return {key: v for key, v in self.verdicts.items() if isinstance(v, Verdict)}

    @property
    def all_verdicts(self) -> list[tuple[Judge, Verdicts]]:
        """Every judge with its verdicts. The judge that is scored comes last."""
        if not self.provenance.judge:
            return list(self.other_verdicts)
        scored = Judge(self.provenance.judge, self.judge_origin, self.judge_rubric)
        return [*self.other_verdicts, (scored, self.verdicts)]

    def verdicts_by(self, judge: Judge) -> dict[str, Verdict | Ungraded]:
        """Return one judge's verdicts, whether or not they are the ones that are scored."""
        return {k: v for who, part in self.all_verdicts if who == judge for k, v in part.items()}

    def grades_by(self, judge: Judge) -> dict[str, Verdict]:
        """Return one judge's verdicts, without the answers that are ungraded."""
        return {key: v for key, v in self.verdicts_by(judge).items() if isinstance(v, Verdict)}

    def with_verdicts(self, judge: Judge, verdicts: Verdicts) -> "Run":
        """Add a judge's verdicts, and make it the judge that is scored. No grade is taken away."""
        given = self.grades_by(judge)
        new = {k: v for k, v in verdicts.items() if isinstance(v, Verdict) or k not in given}
        return replace(
            self,
            provenance=self.provenance.model_copy(update={"judge": judge.identity}),
            judge_origin=judge.origin,
            judge_rubric=judge.rubric,
            verdicts=self.verdicts_by(judge) | new,
            other_verdicts=tuple(entry for entry in self.all_verdicts if entry[0] != judge),
        )

    def with_check_from(self, others: Iterable["Run"]) -> "Run":
        """Attach the first check of this run's judge that it or one of the others holds."""
        for run in (self, *others):
            check = run.provenance.judge_check
            if check and (check.judge, check.origin) == (self.provenance.judge, self.judge_origin):
                provenance = self.provenance.model_copy(update={"judge_check": check})
                return replace(self, provenance=provenance)
        return self

    def ungraded_by(self, judge: Judge) -> list[tuple[Question, Reply]]:
        """Return the ES and CA answers that this judge has not graded."""
        graded = self.grades_by(judge)
        return [(q, reply) for q, reply in self.answers(*JUDGED_TYPES) if q.id not in graded]

    def with_failed(self, planned: Iterable[Question]) -> "Run":
        """Record as failed each of the planned questions that has no reply."""
        failed = {q.id: q.group for q in planned if q.id not in self.replies}
        update = {"failed": {**self.provenance.failed, **failed}}
        return replace(self, provenance=self.provenance.model_copy(update=update))

    def without(self, ids: Container[str]) -> "Run":
        """Remove some questions, as if they had not been asked."""
        questions = {key: q for key, q in self.questions.items() if key not in ids}
        replies = {key: self.replies[key] for key in questions}
        return replace(self.without_grades(ids), questions=questions, replies=replies)

    def without_grades(self, ids: Container[str]) -> "Run":
        """Remove every judge's verdicts on some questions."""

        def kept(verdicts: Verdicts) -> Verdicts:
            return {key: verdict for key, verdict in verdicts.items() if key not in ids}

        others = tuple((judge, kept(verdicts)) for judge, verdicts in self.other_verdicts)
        return replace(self, verdicts=kept(self.verdicts), other_verdicts=others)

    def with_evidence(self, evidence: Evidence) -> "Run":
        return replace(self, evidence={**self.evidence, evidence.file: evidence})

    def with_thinking_apart(self) -> "Run":
        """Move the thinking out of each reply's text."""
        return replace(self, replies={k: set_thinking_apart(r) for k, r in self.replies.items()})

    def with_notes(self, *notes: Message) -> "Run":
        return replace(self, provenance=self.provenance.with_notes(*notes))

    def conditions(self, among: Iterable[QuestionType] = QuestionType, **more: Any) -> Conditions:
        """Return the conditions to compare with another run's, for its types in `among`."""
        present = {question.type for question in self.questions.values()}
        types = [kind for kind in among if kind in present or kind in self.provenance.setups]
        judged = any(kind in JUDGED_TYPES for kind in types)
        judge = self.provenance.judge if judged and self.grades_given else None
        return Conditions.of(
            self.provenance,
            types,
            questions=frozenset(self.replies),
            graded=judge is not None if judged else None,
            judge=judge.in_full() if judge else None,
            judge_served_as=self._judge_served_as() if judge else None,
            people=Unknown() if judge and judge.backend == "people" else None,
            default_table=self.table.title if self.table else None,
            column_meaning=self.column_meaning,
            **more,
        )

    def _judge_served_as(self) -> ServedAs | None:
        """Return the servers' names for the judge, where they say more than its own name."""
        names = {
            pair for verdict in self.grades_given.values() for pair in verdict.served_as.items()
        }
        return ServedAs.of((name for judge, name in names if not is_own_name(name, judge)), "")

    def answers(self, *types: QuestionType) -> list[tuple[Question, Reply]]:
        """Return the questions of some types or all, with their replies, in workbook order."""
        order = {kind: place for place, kind in enumerate(types or QuestionType)}
        questions = [question for question in self.questions.values() if question.type in order]
        questions.sort(key=lambda question: (order[question.type], len(question.id), question.id))
        return [(question, self.replies[question.id]) for question in questions]


def model_labels(runs: Sequence[Run]) -> list[str]:
    """Give each run a distinct short name: its own, its model's, or its file's or folder's."""
    models = [run.name or run.provenance.model.name for run in runs]
    labels = []
    for run, model in zip(runs, models, strict=True):
        place = Path(run.source).name or run.source
        if not model:
            labels.append(place)
        elif models.count(model) == 1:
            labels.append(model)
        else:
            labels.append(f"{model} ({place})")
    return [
        label if labels.count(label) == 1 else f"{label} #{number}"
        for number, label in enumerate(labels, 1)
    ]
