"""Having the judge read replies in which the rules find no answer, and keeping what it read."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from pydantic import Field

from pediabench_lm.core.formats import Record, validate
from pediabench_lm.core.records import (
    FALSE,
    OBJECTIVE_TYPES,
    TRUE,
    Progress,
    Question,
    QuestionType,
    Reply,
    Verdict,
)
from pediabench_lm.core.served_names import NamesByJudge, has_other_model
from pediabench_lm.extract.pairs import SKIPPED_BLANK
from pediabench_lm.judge.grading import Answers, Grading, judge_origin, read_answers
from pediabench_lm.judge.reading import PICKED
from pediabench_lm.judge.same_judge import ask_names, require_names
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.logs import READINGS, Log, read_log, reply_fingerprint
from pediabench_lm.scoring.rules import answer_in, read_reply
from pediabench_lm.scoring.run import Run


class _ReadingLine(Record):
    """One line of readings.jsonl."""

    id: str
    judge: str
    origin: str  # a fingerprint of the judge's endpoints or weights
    reply_fingerprint: str
    words: str
    served_as: NamesByJudge = Field(default={})  # another model may take the same address


def read_by_judge(
    run: Run, settings: JudgeSettings, folder: Path, progress: Progress | None = None
) -> tuple[Run, Grading]:
    """Have the judge read the unread replies, and store its words in `folder`.

    Returns the run with those readings, and the judge's calls. The caller locks the folder.
    """
    origin, name = judge_origin(settings), " + ".join(settings.identity().models)
    unread, stored = _unread_replies(run), _stored_lines(run, origin, folder)
    names = _present_names(settings, _last_names(stored))
    lines = _lines_by(names, stored)
    waiting = [answer for answer in unread if answer[0].id not in lines]
    earlier = [Verdict(0, name, served_as=names)]
    reading = read_answers(waiting, settings, progress, earlier=earlier)
    failed = reading.failures
    for key, verdict in reading.verdicts.items():
        if isinstance(verdict, Verdict):
            lines[key] = _ReadingLine(
                id=key,
                judge=name,
                origin=origin,
                reply_fingerprint=reply_fingerprint(run.replies[key].text),
                words=verdict.reason,
                served_as=verdict.served_as,
            )
    _add_lines(folder, lines, _lines_by(names, stored_readings(folder, run, origin)))
    words = {key: line.words for key, line in lines.items()}
    answers = {q.id: answer_of(q, words.get(q.id, "")) for q, _ in unread}
    run = replace(run, reader=name, readings={key: text for key, text in answers.items() if text})
    # A reply that the judge could not be asked about may hold the right answer.
    unread_now = [run.questions[key] for key in failed]
    return run.without(failed).with_failed(unread_now), reading


def replies_to_read(run: Run, settings: JudgeSettings, folder: Path | None = None) -> Answers:
    """Return the unread replies that have no reading by this judge in either folder."""
    stored = _stored_lines(run, judge_origin(settings), folder)
    lines = _lines_by(_last_names(stored), stored)
    return [answer for answer in _unread_replies(run) if answer[0].id not in lines]


def stored_readings(folder: Path, run: Run, origin: str) -> list[_ReadingLine]:
    """Read the lines from one judge's address, for the replies that have not changed since."""
    lines = (validate(_ReadingLine, line.value, line.where) for line in read_log(folder / READINGS))
    return [
        line
        for line in lines
        if line.origin == origin and line.id in run.replies
        if line.reply_fingerprint == reply_fingerprint(run.replies[line.id].text)
    ]


def answer_of(question: Question, words: str) -> str | None:
    """Turn a judge's words into a reading. There is one word, or one for each option or blank."""
    said = words.split()
    if question.type is QuestionType.PA:
        named = dict(zip(ascii_uppercase, question.candidates, strict=False))
        if len(said) != len(question.blanks) or not any(word in named for word in said):
            return None
        return "\n".join(named.get(word, SKIPPED_BLANK) for word in said)
    if question.multi:
        picks = zip(question.options, said, strict=False)
        letters = sorted(label for label, word in picks if word == PICKED)
        return "".join(letters) if letters else None
    choices = list(question.options) if question.options else [TRUE, FALSE]
    return words if words in choices else None


def _add_lines(folder: Path, lines: Mapping[str, _ReadingLine], present: Container[str]) -> None:
    new = [line for key, line in lines.items() if key not in present]
    if new:
        with Log(folder / READINGS) as log:
            for line in new:
                log.add(line.model_dump(mode="json", exclude_defaults=True))


def _stored_lines(run: Run, origin: str, folder: Path | None) -> list[_ReadingLine]:
    """Read the lines in the run's folder, then in the report's, whose file must agree with it."""
    places = filter(None, dict.fromkeys((run.folder, folder)))
    return [line for place in places for line in stored_readings(place, run, origin)]


def _last_names(lines: Iterable[_ReadingLine]) -> NamesByJudge:
    return {juror: name for line in lines for juror, name in line.served_as.items()}


def _present_names(settings: JudgeSettings, before: NamesByJudge) -> NamesByJudge:
    """Find which models the judge's servers have now, if the stored readings name theirs."""
    now, problems = ask_names(settings, before)
    work = "stored readings. Start its server, or drop `extract_with_judge=True`."
    require_names(before, now, problems, work)
    return {**before, **now}


def _lines_by(names: NamesByJudge, lines: Iterable[_ReadingLine]) -> dict[str, _ReadingLine]:
    """Keep the lines that no other model gave, by question id."""
    return {line.id: line for line in lines if not has_other_model(line.served_as, names)}


def _unread_replies(run: Run) -> list[tuple[Question, Reply]]:
    """Return the replies that hold some text, in which the rules find no answer."""
    return [
        (question, reply)
        for question, reply in run.answers(*OBJECTIVE_TYPES)
        if answer_in(reply) and read_reply(question, reply).answer is None
        # A sheet's own candidates stand in the key's order, which the judge must not see.
        if not (question.type is QuestionType.PA and question.has_own_key)
    ]
