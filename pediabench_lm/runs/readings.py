"""Having the judge read replies in which the rules find no answer, and keeping what it read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pediabench_lm.core.formats import Record, validate
from pediabench_lm.core.records import Progress
from pediabench_lm.judge.grading import Answers, Grading, judge_origin, read_answers
from pediabench_lm.judge.settings import JudgeSettings
from pediabench_lm.runs.logs import READINGS, Log, read_log, reply_fingerprint
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.scored import answer_of, unread_replies


class _ReadingLine(Record):
    id: str
    judge: str
    origin: str  # a fingerprint of the judge's endpoints or weights
    reply_fingerprint: str
    words: str


def stored_readings(folder: Path, run: Run, origin: str) -> dict[str, str]:
    """One judge's words by question id, for the replies that have not changed since."""
    lines = (validate(_ReadingLine, *line[:2]) for line in read_log(folder / READINGS))
    return {
        line.id: line.words
        for line in lines
        if line.origin == origin and line.id in run.replies
        if line.reply_fingerprint == reply_fingerprint(run.replies[line.id].text)
    }


def add_readings(folder: Path, run: Run, judge: str, origin: str, words: Mapping[str, str]) -> None:
    held = stored_readings(folder, run, origin)
    if new := [key for key in words if key not in held]:
        with Log(folder / READINGS) as log:
            for key in new:
                reply = reply_fingerprint(run.replies[key].text)
                line = _ReadingLine(
                    id=key, judge=judge, origin=origin, reply_fingerprint=reply, words=words[key]
                )
                log.add(line.model_dump())


def replies_to_read(run: Run, settings: JudgeSettings, folder: Path | None = None) -> Answers:
    """Those of which neither the run's own folder nor this one holds the judge's reading."""
    words = _stored_words(run, judge_origin(settings), folder)
    return [answer for answer in unread_replies(run) if answer[0].id not in words]


def read_by_judge(
    run: Run, settings: JudgeSettings, folder: Path, progress: Progress | None = None
) -> tuple[Run, Grading]:
    """The run with the judge's readings, which are stored in `folder`. The caller locks it."""
    origin, name = judge_origin(settings), " + ".join(settings.identity().models)
    unread, words = unread_replies(run), _stored_words(run, origin, folder)
    waiting = [answer for answer in unread if answer[0].id not in words]
    reading = read_answers(waiting, settings, progress)
    failed = reading.failures
    words |= {key: v.reason for key, v in reading.verdicts.items() if key not in failed}
    add_readings(folder, run, name, origin, words)
    answers = {q.id: answer for q, _ in unread if (answer := answer_of(q, words.get(q.id, "")))}
    run = replace(run, reader=name, readings=answers)
    # A reply that the judge could not be asked about may hold the right answer.
    unread_now = [run.questions[key] for key in failed]
    return run.without(failed).with_failed(unread_now), reading


def _stored_words(run: Run, origin: str, folder: Path | None) -> dict[str, str]:
    """The report's folder comes last, so that a report agrees with the file beside it."""
    words: dict[str, str] = {}
    for place in dict.fromkeys(filter(None, (run.folder, folder))):
        words |= stored_readings(place, run, origin)
    return words
