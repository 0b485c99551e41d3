"""The submission format: submission.json, answers.jsonl, and the fingerprints of both.

Fingerprints cover JSON values and not bytes, so line ends, indentation and order do not matter.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

from pydantic import AfterValidator, ConfigDict, Field, PositiveInt, StrictBool, ValidationError

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, explain_read_errors
from pediabench_lm.core.formats import Document, Json, Record
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import JudgeCheck, ModelInfo, TaskSetup
from pediabench_lm.core.records import (
    DataVersion,
    Finish,
    Group,
    JudgeIdentity,
    Mark,
    QuestionType,
    Verdict,
)
from pediabench_lm.core.redaction import is_secret
from pediabench_lm.core.text import excerpt, fingerprint
from pediabench_lm.report.grid import one_line
from pediabench_lm.runs.logs import ReplyLine
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.rules import TOTALS
from pediabench_lm.scoring.scorecard import GroupScore, TypeScore
from pediabench_lm.scoring.weights import ColumnMeaning, DifficultyTable

MANIFEST, ANSWERS = "submission.json", "answers.jsonl"
# GitHub refuses files over 100 MB.
SIZE_LIMITS = {MANIFEST: 2 * MEGABYTE, ANSWERS: 100 * MEGABYTE}
MAX_ANSWER_LINES = 20_000
MAX_ANSWER_CHARACTERS = 2_000_000
MAX_NAME_CHARACTERS = 200

# The fields that report.json has too, and that verification recomputes.
CLAIMS = frozenset(
    {
        "total",
        "total_interval",
        "total_raw",
        "objective_total",
        "objective_total_interval",
        "weighting",
        "types",
        "groups",
    }
)

# The host is ASCII and has no user name before it, so it is what it looks like.
_LINK = re.compile(r"https?://(?P<host>[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+)(:[0-9]{1,5})?([/?#]\S*)?")
_LINK_RULE = (
    "an address of at most 300 characters that starts with https:// or http://, with an ASCII "
    "host, and with no space, password or key"
)
_ABOUT_RULES = {
    "organisation": "1 to 100 characters",
    "link": _LINK_RULE,
    "size": "1 to 30 characters, such as 7B",
}


def _checked_link(link: str) -> str:
    if not host_of(link):
        raise ValueError(f"it must be {_LINK_RULE}")
    return link


class About(Record):
    """A submitter's own claims about a model. None means not stated.

    Args:
        organisation: Who made the model.
        link: The model's page, or its paper.
        size: Its parameters, such as "7B".
        open_weights: Whether anyone can download the weights.
        trained_on_pediabench: Whether any of PediaBench was in the training data.
    """

    model_config = ConfigDict(extra="forbid")

    organisation: Annotated[str, Field(max_length=100, pattern=r"\S")] | None = None
    link: Annotated[str, AfterValidator(_checked_link)] | None = None
    size: Annotated[str, Field(max_length=30, pattern=r"\S")] | None = None
    open_weights: StrictBool | None = None
    trained_on_pediabench: StrictBool | None = None

    def updated(self, **given: Any) -> "About":
        """Return a copy with these claims. None keeps a claim, and an empty text removes it."""
        claims = dict(self)
        for name, value in given.items():
            if value is not None:
                claims[name] = None if value == "" else value
        try:
            return About(**claims)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise InputError(
                f"`{name}` must be {_ABOUT_RULES.get(name, 'True or False')}."
            ) from None


class Track(str, Enum):
    """The question types on which an entry is ranked: all five, or ToF, MC and PA."""

    FULL = "full"
    OBJECTIVE = "objective"

    @property
    def types(self) -> tuple[QuestionType, ...]:
        return TOTALS["total" if self is Track.FULL else "objective_total"]

    def __str__(self) -> str:
        return str(self.value)


def _with_scoring_version(manifest: Json) -> Json:
    """Upgrade a manifest of format version 1."""
    return manifest | {"scoring_version": 1}


class Submission(Document):
    """submission.json, in the order that a reviewer reads it."""

    model_config = ConfigDict(extra="forbid")
    migrations = (_with_scoring_version, dict)  # version 3 only added fields

    name: str = Field(max_length=MAX_NAME_CHARACTERS, pattern=r"\S")
    about: About = About()
    track: Track
    total: float | None  # None on the objective track
    total_interval: Interval | None
    total_raw: float | None
    objective_total: float
    objective_total_interval: Interval
    weighting: str
    model: ModelInfo
    judge: JudgeIdentity | None
    judge_check: JudgeCheck | None = None  # the submitter's own: verification cannot repeat it
    data: DataVersion
    setups: Mapping[QuestionType, TaskSetup]  # none for replies from a sheet
    seed: int | None
    versions: Mapping[str, str]  # of the packages that made the replies
    scored_by: str  # the release of pediabench-lm that computed the claims
    scoring_version: PositiveInt
    types: Mapping[QuestionType, TypeScore]
    groups: Mapping[Group, GroupScore]
    column_meaning: ColumnMeaning | None  # when the weights are the answers' `difficulty`
    difficulty: DifficultyTable | None
    fingerprints: Mapping[str, str]


class VerdictLine(Record):
    """A grade without the judge's reason, which may quote the reference."""

    model_config = ConfigDict(extra="forbid")

    score: float
    judge: str
    sub_scores: Mapping[str, float] = Field(default={}, max_length=32)
    jury_scores: Mapping[str, float] = Field(default={}, max_length=32)
    marks: tuple[Mark, ...] = ()
    harmful: bool | None = None
    fingerprint: str

    def as_verdict(self) -> Verdict:
        return Verdict(**{name: value for name, value in self if name != "fingerprint"})


class AnswerLine(ReplyLine):
    """One line of answers.jsonl. Thinking earns nothing, and is left out."""

    model_config = ConfigDict(extra="forbid")

    id: str = Field(max_length=40)
    finish: Finish
    thinking: None = None
    verdict: VerdictLine | None = None
    fingerprint: str


@dataclass(frozen=True)
class Contents:
    """A submission's two files as plain JSON values, which is what fingerprints cover."""

    manifest: Json
    answers: Sequence[Json]


def host_of(link: str) -> str | None:
    """Return a link's host, or None if the link is not fit to publish."""
    if len(link) > 300 or not link.isprintable():
        return None
    match = _LINK.fullmatch(link)
    has_key = any(is_secret(name) for name, _ in parse_qsl(link.partition("?")[2]))
    return match["host"].lower() if match and not has_key else None


def check_repository(link: str | None) -> None:
    """Refuse an address that the site may not link to."""
    if link and not host_of(link):
        raise InputError(f"`repository` must be {_LINK_RULE}.")


def decoded_line(name: str) -> str:
    """Put an argument or a file's name on one line.

    Under an ASCII locale it arrives as raw bytes, which are decoded as UTF-8.
    """
    with suppress(UnicodeError):
        name = name.encode(errors="surrogateescape").decode()
    return one_line(name)


def is_submission(folder: Path) -> bool:
    """Whether a folder is meant as one, however damaged."""
    return any(os.path.lexists(folder / name) for name in SIZE_LIMITS)


def foreign_files(folder: Path) -> list[str]:
    """List what a folder holds besides a submission's two files."""
    with explain_read_errors(folder):
        return sorted(path.name for path in folder.iterdir() if path.name not in SIZE_LIMITS)


def with_fingerprints(contents: Contents) -> Contents:
    """Add fingerprints to each reply, each grade and each field of the manifest."""
    answers = [_with_own_fingerprints(answer) for answer in contents.answers]
    fingerprints = _manifest_fingerprints(Contents(contents.manifest, answers))
    return Contents(contents.manifest | {"fingerprints": fingerprints}, answers)


def find_edits(contents: Contents) -> Iterator[Message]:
    """Yield a fault for each part that differs from its fingerprint. Validate `contents` first."""
    for answer in contents.answers:
        if answer["fingerprint"] != _reply_fingerprint(answer):
            yield Message("fault_reply_changed", id=excerpt(answer["id"]))
        verdict = answer.get("verdict")
        if verdict and verdict["fingerprint"] != _verdict_fingerprint(answer):
            yield Message("fault_grade_changed", id=excerpt(answer["id"]))
    stored, found = contents.manifest["fingerprints"], _manifest_fingerprints(contents)
    for part in found | stored:
        if stored.get(part) != found.get(part):
            what = part if part == ANSWERS else Message("fault_field", field=excerpt(part))
            yield Message("fault_part_changed", part=what)


def _short_fingerprint(*values: object) -> str:
    return fingerprint(values)[:16]


def _without(record: Json, *names: str) -> Json:
    return {name: value for name, value in record.items() if name not in names}


def _reply_fingerprint(answer: Json) -> str:
    return _short_fingerprint(_without(answer, "verdict", "fingerprint"))


def _verdict_fingerprint(answer: Json) -> str:
    return _short_fingerprint(answer["fingerprint"], _without(answer["verdict"], "fingerprint"))


def _with_own_fingerprints(answer: Json) -> Json:
    result = answer | {"fingerprint": _reply_fingerprint(answer)}
    if answer.get("verdict"):
        result["verdict"] = answer["verdict"] | {"fingerprint": _verdict_fingerprint(result)}
    return result


def _manifest_fingerprints(contents: Contents) -> dict[str, str]:
    """One for each field of the manifest, and one for all the answers."""
    fields = _without(contents.manifest, "fingerprints")
    fingerprints = {name: _short_fingerprint(value) for name, value in fields.items()}
    answers = sorted(contents.answers, key=lambda answer: answer["id"])
    return fingerprints | {ANSWERS: _short_fingerprint(answers)}
