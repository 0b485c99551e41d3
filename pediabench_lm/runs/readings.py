"""Having the judge read replies in which the rules find no answer, and keeping what it read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from pediabench_lm.core.formats import Record, validate
from pediabench_lm.core.records import (
    FALSE,
    OBJECTIVE_TYPES,
    TRUE,
    Progress,
    Question,
    QuestionType,
    Reply,
)
from pediabench_lm.extract.pairs import SKIPPED_BLANK
from pediabench_lm.judge.grading import Answers, Grading, judge_origin, read_answers
from pediabench_lm.judge.reading import PICKED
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


def read_by_judge(
    run: Run, settings: JudgeSettings, folder: Path, progress: Progress | None = None
) -> tuple[Run, Grading]:
    """Have the judge read the unread replies, and store its words in `folder`.

    Returns the run with those readings, and the judge's calls. The caller locks the folder.
    """
    origin, name = judge_origin(settings), " + ".join(settings.identity().models)
    unread, words = _unread_replies(run), _stored_words(run, origin, folder)
    waiting = [answer for answer in unread if answer[0].id not in words]
    reading = read_answers(waiting, settings, progress)
    failed = reading.failures
    words |= {key: v.reason for key, v in reading.verdicts.items() if key not in failed}
    _add_readings(folder, run, name, origin, words)
    answers = {q.id: answer_of(q, words.get(q.id, "")) for q, _ in unread}
    run = replace(run, reader=name, readings={key: text for key, text in answers.items() if text})
    # A reply that the judge could not be asked about may hold the right answer.
    unread_now = [run.questions[key] for key in failed]
    return run.without(failed).with_failed(unread_now), reading


def replies_to_read(run: Run, settings: JudgeSettings, folder: Path | None = None) -> Answers:
    """Return the unread replies that have no reading by this judge in either folder."""
    words = _stored_words(run, judge_origin(settings), folder)
    return [answer for answer in _unread_replies(run) if answer[0].id not in words]


def stored_readings(folder: Path, run: Run, origin: str) -> dict[str, str]:
    """Read one judge's words by question id, for the replies that have not changed since."""
    lines = (validate(_ReadingLine, line.value, line.where) for line in read_log(folder / READINGS))
    return {
        line.id: line.words
        for line in lines
        if line.origin == origin and line.id in run.replies
        if line.reply_fingerprint == reply_fingerprint(run.replies[line.id].text)
    }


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


def _add_readings(
    folder: Path, run: Run, judge: str, origin: str, words: Mapping[str, str]
) -> None:
    stored = stored_readings(folder, run, origin)
    new = [key for key in words if key not in stored]
    if not new:
        return
    with Log(folder / READINGS) as log:
        for key in new:
            reply = reply_fingerprint(run.replies[key].text)
            line = _ReadingLine(
                id=key, judge=judge, origin=origin, reply_fingerprint=reply, words=words[key]
            )
            log.add(line.model_dump())


def _stored_words(run: Run, origin: str, folder: Path | None) -> dict[str, str]:
    """Read the words in the run's folder, then in the report's, whose file must agree with it."""
    words: dict[str, str] = {}
    for place in dict.fromkeys((run.folder, folder)):
        if place:
            words |= stored_readings(place, run, origin)
    return words


def _unread_replies(run: Run) -> list[tuple[Question, Reply]]:
    """Return the replies that hold some text, in which the rules find no answer."""
    return [
        (question, reply)
        for question, reply in run.answers(*OBJECTIVE_TYPES)
        if answer_in(reply) and read_reply(question, reply).answer is None
        # A sheet's own candidates stand in the key's order, which the judge must not see.
        if not (question.type is QuestionType.PA and question.has_own_key)
    ]
