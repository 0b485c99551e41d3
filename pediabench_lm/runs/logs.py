"""Reading and writing the files of a run folder that only grow: its replies and its grades."""

import os
import threading
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, NonNegativeInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import (
    MAX_LINE_BYTES,
    Line,
    explain_write_errors,
    json_line,
    parse_json,
    read_jsonl,
    read_line_at,
)
from pediabench_lm.core.formats import Json, Record, validate
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    MOST_TOKENS,
    Finish,
    Question,
    Reply,
    ReplyUsage,
    Ungraded,
    Verdict,
)
from pediabench_lm.core.text import encodable, fingerprint
from pediabench_lm.core.thinking import set_thinking_apart, thinking_of
from pediabench_lm.dataset.quotes import restored_line

REPLIES, GRADES, READINGS = "replies.jsonl", "grades.jsonl", "readings.jsonl"

Key = TypeVar("Key")
LogT = TypeVar("LogT", bound="Log")
_Tokens = Annotated[int, Field(ge=0, le=MOST_TOKENS)]


class _UsageLine(Record):
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    seconds: Annotated[float, Field(ge=0, le=1e9)] | None = None
    limit: _Tokens | None = None
    calls: _Tokens | None = None


class ReplyLine(Record):
    """One line of replies.jsonl."""

    id: str
    reply: str  # in format version 1, with its thinking
    finish: Finish = "unknown"
    difficulty: Annotated[float, Field(ge=0, le=1)] | None = None
    unfinished_thinking: bool = False
    thinking: str | None = None
    usage: _UsageLine | None = None
    probabilities: Mapping[str, Annotated[float, Field(ge=0, le=1)]] | None = None
    served_as: str | None = None

    def as_reply(self) -> Reply:
        usage = ReplyUsage(**vars(self.usage)) if self.usage else None
        thinking = None
        if self.thinking is not None or self.unfinished_thinking:
            thinking = thinking_of(self.thinking or "", finished=not self.unfinished_thinking)
        return Reply(
            self.reply, self.finish, thinking, usage, self.probabilities, served_as=self.served_as
        )


class _GradeLine(Record):
    """One line of grades.jsonl."""

    id: str
    judge: NonNegativeInt = 0  # its place among the manifest's judges
    reply_fingerprint: str
    verdict: Verdict | None = None
    ungraded: Message | None = None  # an English sentence until format version 3


def reply_record(
    key: str, reply: Reply, difficulty: float | None = None, *, with_thinking: bool = True
) -> Json:
    """Make a ReplyLine's JSON, without the fields that have their defaults.

    Without `with_thinking`, the usage, probabilities and server's name are left out too.
    """
    reply = set_thinking_apart(reply)
    record: Json = {"id": key, "reply": reply.text, "finish": reply.finish}
    if difficulty is not None:
        record["difficulty"] = difficulty
    if reply.thinking and not reply.thinking.finished:
        record["unfinished_thinking"] = True
    if not with_thinking:
        return record
    if reply.thinking:
        record["thinking"] = reply.thinking.read()
    if reply.usage:
        record["usage"] = {name: n for name, n in vars(reply.usage).items() if n is not None}
    if reply.probabilities:
        record["probabilities"] = dict(reply.probabilities)
    if reply.served_as:
        record["served_as"] = reply.served_as
    return record


def leave_thinking_in_file(
    reply: Reply, path: Path, offset: int, parse: Callable[[Any], Reply]
) -> Reply:
    """Set a reply's thinking apart, and drop it from memory. `parse` reads its line again."""
    reply = set_thinking_apart(reply)
    if not reply.thinking:
        return reply
    read = partial(_reread, path.absolute(), offset, parse, reply.thinking.characters)
    return replace(reply, thinking=replace(reply.thinking, read=read))


def read_log(path: Path) -> Iterator[Line]:
    """Yield a log's lines, with masked quotations restored. A torn last line is skipped."""
    if not path.exists():
        return
    for value, where, offset in read_jsonl(path, skip_torn_tail=True):
        yield Line(restored_line(value, where), where, offset)


def read_replies(folder: Path) -> Iterator[tuple[str, ReplyLine, Reply]]:
    """Yield each line's place, the line and its reply. A line can be large: do not keep it."""
    path = folder / REPLIES
    for value, where, offset in read_log(path):
        line = validate(ReplyLine, value, where)
        yield where, line, leave_thinking_in_file(line.as_reply(), path, offset, _stored_reply)


def add_reply(replies: dict[Key, Reply], key: Key, reply: Reply, where: str) -> None:
    """Add a reply, and refuse a second, different one. Only a blocked reply can be replaced."""
    earlier = replies.get(key)
    if earlier is None or earlier.finish == "blocked":
        replies[key] = reply
    elif earlier != reply and reply.finish != "blocked":
        name = key[0] if isinstance(key, tuple) else key
        raise InputError(f"{where} is a second, different reply to {name}. Remove one.")


def reply_fingerprint(text: str) -> str:
    """Return the hash that ties a grade to the reply that it was given for."""
    return fingerprint(encodable(text))[:16]


def grade_record(key: str, judge: int, reply: Reply, verdict: Verdict | Ungraded) -> Json:
    """Make a line of grades.jsonl. `judge` is the judge's place in the manifest."""
    line = _GradeLine(
        id=key,
        judge=judge,
        reply_fingerprint=reply_fingerprint(reply.text),
        verdict=verdict if isinstance(verdict, Verdict) else None,
        ungraded=verdict.reason if isinstance(verdict, Ungraded) else None,
    )
    return line.model_dump(exclude_none=True)


def read_grades(
    folder: Path,
    judges: int,
    questions: Mapping[str, Question],
    fingerprints: Mapping[str, Sequence[str]],
) -> list[dict[str, Verdict | Ungraded]]:
    """Read each judge's verdicts on the replies with these fingerprints. The last grade stands."""
    found: list[dict[str, Verdict | Ungraded]] = [{} for _ in range(judges)]
    for value, where, _ in read_log(folder / GRADES):
        line = validate(_GradeLine, value, where)
        if line.id not in fingerprints or line.judge >= judges:
            continue
        verdicts, full_marks = found[line.judge], questions[line.id].type.max_points
        if line.reply_fingerprint not in fingerprints[line.id]:
            verdicts.setdefault(line.id, Ungraded(Message("ungraded_reply_changed")))
        elif line.verdict and not 0 <= line.verdict.score <= full_marks:
            raise InputError(f"{where}: the grade is outside 0 to {full_marks}. Remove the line.")
        elif line.verdict and line.verdict.is_from_cut_prompt:
            verdicts.setdefault(line.id, Ungraded(Message("ungraded_no_grade_stored")))
        elif line.verdict:
            verdicts[line.id] = line.verdict
        elif not isinstance(verdicts.get(line.id), Verdict):  # a failure never replaces a grade
            verdicts[line.id] = Ungraded(line.ungraded or Message("ungraded_no_grade_stored"))
    return found


class Log:
    """Adds lines to a JSONL file, from any thread. Its user holds the folder's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writing = threading.RLock()
        with explain_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab+", buffering=0)
            self._end_last_line()

    def add(self, record: Json) -> None:
        """Append one record. If that fails, no part of it stays in the file."""
        line = json_line(record)
        with self._writing, explain_write_errors(self._path):
            if self._file.closed:  # after Ctrl-C, another run may already own the file
                return
            end = self._file.seek(0, os.SEEK_END)
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError:
                self._file.truncate(end)  # so that the next line starts on a line of its own
                raise

    def _end_last_line(self) -> None:
        """End the last line, or drop it if a crash tore it, so the next is not joined to it."""
        end = self._file.seek(0, os.SEEK_END)
        self._file.seek(max(0, end - MAX_LINE_BYTES))
        last = self._file.readall().rpartition(b"\n")[2].rpartition(b"\r")[2]
        if last:
            try:
                parse_json(last, "")
            except InputError:
                self._file.truncate(end - len(last))
            else:
                self._file.write(b"\n")

    def __enter__(self: LogT) -> LogT:
        return self

    def __exit__(self, *_: object) -> None:
        with self._writing, explain_write_errors(self._path), self._file:
            os.fsync(self._file.fileno())


class ReplyLog(Log):
    """The log of a run's replies. `stored` are the ids that it has a line for already."""

    def __init__(self, folder: Path, stored: Container[str] = ()) -> None:
        super().__init__(folder / REPLIES)
        self._stored = stored
        self.added: set[str] = set()

    def append(self, question_id: str, reply: Reply) -> None:
        """Store a reply. A question that is blocked again gets no second line."""
        blocked_again = reply.finish == "blocked" and question_id in self._stored
        if not blocked_again:
            self.add(reply_record(question_id, reply))
        self.added.add(question_id)


def _reread(path: Path, offset: int, parse: Callable[[Any], Reply], characters: int) -> str:
    value = restored_line(read_line_at(path, offset), str(path))
    thinking = set_thinking_apart(parse(value)).thinking
    if not thinking or thinking.characters != characters:
        raise InputError(f"{path} has changed since it was read. Open it again.")
    return thinking.read()


def _stored_reply(value: Any) -> Reply:
    return validate(ReplyLine, value, REPLIES).as_reply()
