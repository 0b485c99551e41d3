"""The submission format: submission.json and answers.jsonl."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from pydantic import ConfigDict, Field, PositiveInt

from pediabench_lm.core.commit import commit_files
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import (
    MEGABYTE,
    check_not_a_file,
    explain_read_errors,
    json_line,
    json_text,
    utf8,
)
from pediabench_lm.core.formats import Document, Json, Record
from pediabench_lm.core.judge_check import JudgeCheck
from pediabench_lm.core.provenance import ModelInfo, TaskSetup
from pediabench_lm.core.records import (
    OBJECTIVE_TYPES,
    DataVersion,
    Finish,
    Group,
    JudgeIdentity,
    Mark,
    QuestionType,
    Verdict,
)
from pediabench_lm.core.text import list_some
from pediabench_lm.leaderboard.about import About
from pediabench_lm.report.grid import one_line
from pediabench_lm.scoring.difficulty import ColumnMeaning, DifficultyTable
from pediabench_lm.scoring.intervals import Interval
from pediabench_lm.scoring.scorecard import GroupScore, TypeScore
from pediabench_lm.store.logs import ReplyLine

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


class Track(str, Enum):
    FULL = "full"
    OBJECTIVE = "objective"

    @property
    def types(self) -> tuple[QuestionType, ...]:
        return tuple(QuestionType) if self is Track.FULL else OBJECTIVE_TYPES

    @property
    def figure(self) -> str:
        """The total that ranks this track, by its name in a Scorecard."""
        return "total" if self is Track.FULL else "objective_total"

    def __str__(self) -> str:
        return str(self.value)


def _with_scoring_version(manifest: Json) -> Json:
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


def as_typed(name: str) -> str:
    """An argument or a file's name on one line. Under an ASCII locale it arrives as raw bytes."""
    with suppress(UnicodeError):
        name = name.encode(errors="surrogateescape").decode()
    return one_line(name)


def is_submission(folder: Path) -> bool:
    """Whether a folder is meant as one, however damaged."""
    return any(os.path.lexists(folder / name) for name in SIZE_LIMITS)


def foreign_files(folder: Path) -> list[str]:
    with explain_read_errors(folder):
        return sorted(path.name for path in folder.iterdir() if path.name not in SIZE_LIMITS)


def check_destination(folder: Path) -> None:
    check_not_a_file(folder)
    if folder.exists() and (others := foreign_files(folder)):
        raise InputError(
            f"{folder} holds {list_some(others)}, and a submission holds nothing but its two "
            "files. Give a new folder for `out`."
        )


def write_submission(contents: Contents, folder: Path) -> None:
    """Write a new submission, or replace an earlier one."""
    check_destination(folder)
    lines = [json_line(answer) for answer in contents.answers]
    size = sum(map(len, lines))
    if (
        size > SIZE_LIMITS[ANSWERS]
        or max(len(line.decode()) for line in lines) > MAX_ANSWER_CHARACTERS
    ):
        raise InputError(
            f"Even without their thinking, the replies are too long for a submission, "
            f"which holds at most "
            f"{SIZE_LIMITS[ANSWERS] // MEGABYTE} MB in all and {MAX_ANSWER_CHARACTERS:,} "
            "characters each. Run the model with a lower token limit."
        )
    commit_files(folder, {ANSWERS: lines, MANIFEST: utf8(json_text(contents.manifest))})
