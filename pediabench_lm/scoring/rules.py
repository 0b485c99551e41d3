"""The scoring rules: a reply's reading, its points, the strict score and the totals."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import AnswerPlace, Provenance
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    OBJECTIVE_TYPES,
    DataVersion,
    Question,
    QuestionType,
    Reply,
    Ungraded,
    Verdict,
)
from pediabench_lm.core.text import comparable
from pediabench_lm.core.thinking import has_unfinished_thinking, strip_thinking
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, load_prompt_style
from pediabench_lm.extract.choice import read_choice
from pediabench_lm.extract.pairs import read_pairs
from pediabench_lm.extract.reading import Reading, Rule
from pediabench_lm.extract.text import Span, plain_reply
from pediabench_lm.extract.true_false import read_true_false
from pediabench_lm.scoring.weights import Level

# Raise it whenever a stored reply can score differently: a change to these rules or the extractor.
SCORING_VERSION = 4

Outcome = Literal["right", "partial", "wrong", "unanswered", "ungraded"]

ALL_PAIRS_POINTS, SOME_PAIRS_POINTS = 3, 1

_ByType = Mapping[QuestionType, float]
Totalled = Mapping[str, tuple[QuestionType, ...]]  # the types of each total, by its name

# The totals that give each type a fixed share, by their names in a Scorecard.
TOTALS = {"total": tuple(QuestionType), "objective_total": OBJECTIVE_TYPES}

# What a ToF or MC reply must look like for the strict score, by the answer's place.
_ANSWER = r"[(\[\"“]?(对|错|[A-J](?:(?:[、,] ?| )?[A-J](?![a-z]))*)[)\]\"”]?"
_FORMATS = {
    "alone": re.compile(rf"(?:答案: ?)?{_ANSWER}[。.]?\Z"),
    "first": re.compile(rf"(?:答案: ?)?{_ANSWER}(?!\w)"),
    "last": re.compile(rf"(?s:.*\n)?答案: ?{_ANSWER}[。.]?\Z"),
}

# Pairs are slow to read, and many models write the same right reply.
_read_pairs = lru_cache(maxsize=1024)(read_pairs)


@dataclass(frozen=True)
class Grade:
    """One question with its reply, and what the reply earned."""

    question: Question
    reply: Reply
    answered: bool
    reading: str | None  # 对, 错, letters, or PA's answers a line each; None for ES and CA
    credit: float | None  # the points before weighting; None while ungraded
    strict_points: int | None = None  # PA alone
    verdict: Verdict | Ungraded | None = None  # ES and CA alone
    level: Level | None = None  # ToF and MC alone, when weighted
    rule: Rule | None = None  # how `reading` was found, or why there is none
    span: Span | None = None  # where in the reply's text
    # These follow from the others. They are stored, since a scorecard reads them many times.
    weight: float = field(init=False, repr=False)
    points: float | None = field(init=False, repr=False)  # the credit times the weight
    max_points: float = field(init=False, repr=False)

    def __post_init__(self) -> None:
        weight = self.level.weight if self.level else 1.0
        points = None if self.credit is None else self.credit * weight
        object.__setattr__(self, "weight", weight)
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "max_points", self.question.type.max_points * weight)

    @property
    def cut_off(self) -> bool:
        """Whether the reply ended early. A sheet may show that only by unfinished thinking."""
        reply = self.reply
        return reply.is_cut or reply.is_thinking or has_unfinished_thinking(reply.text)

    @property
    def outcome(self) -> Outcome:
        if self.credit is None:
            return "ungraded"
        if self.credit == self.question.type.max_points:
            return "right"
        if self.credit:
            return "partial"
        return "wrong" if self.answered else "unanswered"


def answer_in(reply: Reply) -> str:
    """Return what the judge is shown: nothing of a blocked reply, and never the thinking."""
    answer = "" if reply.finish == "blocked" else strip_thinking(reply.text).strip()
    return answer if answer[:1].isalnum() or comparable(answer) else ""  # the first test is quick


def grade_reply(
    question: Question,
    reply: Reply,
    verdict: Verdict | Ungraded | None = None,
    level: Level | None = None,
    judges_reading: str | None = None,
) -> Grade:
    """Give a reply its points: by the verdict for ES and CA, and by the key for the others.

    `judges_reading` counts only if the rules find no answer.
    """
    if question.type in JUDGED_TYPES:
        return _grade_by_verdict(question, reply, verdict)
    reading = read_reply(question, reply)
    if reading.answer is None and judges_reading:
        reading = Reading(judges_reading, "judge")
    answer, rule, span = reading
    credit, strict = int(answer == question.answer), None
    if question.type is QuestionType.PA:
        credit, strict = pairing_points(question, answer.split("\n")) if answer else (0, 0)
        if rule == "judge":
            strict = 0
    return Grade(
        question,
        reply,
        answered=bool(answer),
        reading=answer,
        credit=credit,
        strict_points=strict,
        level=level,
        rule=rule,
        span=span,
    )


def read_reply(question: Question, reply: Reply) -> Reading:
    """Find the answer in a ToF, MC or PA reply, by the rules."""
    text = "" if reply.finish == "blocked" else reply.text
    cut_off = reply.is_cut
    if question.type is QuestionType.TOF:
        return read_true_false(text, question.text, cut_off=cut_off)
    if question.type is QuestionType.MC:
        return read_choice(text, question.options, question.multi, question.text, cut_off=cut_off)
    order_known = not question.has_own_key
    _, reading = _read_pairs(
        text, question.blanks, question.candidates, order_known=order_known, cut_off=cut_off
    )
    return reading


def pairing_points(question: Question, given: Sequence[str | None]) -> tuple[int, int]:
    """Return a PA reply's default and strict points.

    The strict points give a gamed or malformed reply nothing.
    """
    answers = [None if answer is None else comparable(answer) for answer in given]
    right = [a == comparable(key) for a, key in zip(answers, question.pair_answers, strict=True)]
    if all(right):
        return ALL_PAIRS_POINTS, ALL_PAIRS_POINTS
    points = SOME_PAIRS_POINTS if any(right) else 0
    offered = [comparable(candidate) for candidate in question.candidates]
    # Anything but a reordering has skipped a blank, invented a candidate or overused one.
    reordered = answers != offered and Counter(answers) == Counter(offered)
    return points, points if reordered else 0


def format_asked(kind: QuestionType, provenance: Provenance) -> AnswerPlace | None:
    """Return where the prompt asked for the answer, or None if it did not or that is unknown.

    A sheet that is not our template is taken to have had the paper's prompt.
    """
    setup = provenance.setups.get(kind)
    if setup and setup.by_likelihood:
        return None
    style = setup.prompt_style if setup else provenance.template_styles.get(kind, "paper")
    if style not in BUILT_IN_STYLES:
        return setup.answer_place if setup else None
    return load_prompt_style(style).answer_place[kind]


def follows_format(grade: Grade, place: AnswerPlace) -> bool:
    """Whether the answer that was read stands where it was asked for."""
    if grade.rule == "judge":
        return False
    if grade.reading == grade.reply.text:
        return place != "last"
    found = _FORMATS[place].match(plain_reply(grade.reply.text))
    return found is not None and set(found[1]) - set("、, ") == set(grade.reading or "")


def total(scores: _ByType) -> float:
    """Return 10·ToF + 40·MC + 10·PA + 30·ES + 10·CA, from type scores of 0 to 1."""
    return total_of(scores, tuple(QuestionType))


def objective_total(scores: _ByType) -> float:
    """Return our own total for runs without a judge: ToF, MC and PA, in the same proportions."""
    return total_of(scores, OBJECTIVE_TYPES)


def total_raw(points: _ByType, max_points: _ByType) -> float:
    """Return the total of the paper's first edition: all points over all possible points."""
    return 100 * sum(points.values()) / sum(max_points.values())


def totals_of(data: DataVersion) -> Totalled:
    """Return the types of each total that some data has. A user's own questions may lack types."""
    found = {name: tuple(k for k in kinds if k in data.types) for name, kinds in TOTALS.items()}
    return {name: kinds for name, kinds in found.items() if kinds}


def total_of(scores: _ByType, types: Sequence[QuestionType]) -> float:
    """Return a total out of 100, in which each of these types has its share."""
    shared = sum(kind.share * scores[kind] for kind in types)
    return 100 * shared / sum(kind.share for kind in types)


def _grade_by_verdict(
    question: Question, reply: Reply, verdict: Verdict | Ungraded | None
) -> Grade:
    answered = bool(answer_in(reply))
    if isinstance(verdict, Verdict):
        return Grade(question, reply, answered, reading=None, credit=verdict.score, verdict=verdict)
    if not answered:
        return Grade(question, reply, answered, reading=None, credit=0)
    verdict = verdict or Ungraded(Message("ungraded_no_judge"))
    return Grade(question, reply, answered, reading=None, credit=None, verdict=verdict)
