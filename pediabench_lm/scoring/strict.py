"""The strict score of ToF and MC: an answer counts only in the format that was asked for."""

import re

from pediabench_lm.core.provenance import AnswerPlace, TaskSetup
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, load_prompt_style
from pediabench_lm.extract.text import plain_reply
from pediabench_lm.scoring.rules import Grade

_ANSWER = r"[(\[\"“]?(对|错|[A-J](?:(?:[、,] ?| )?[A-J](?![a-z]))*)[)\]\"”]?"
_FORMATS = {
    "alone": re.compile(rf"(?:答案: ?)?{_ANSWER}[。.]?\Z"),
    "first": re.compile(rf"(?:答案: ?)?{_ANSWER}(?!\w)"),
    "last": re.compile(rf"(?s:.*\n)?答案: ?{_ANSWER}[。.]?\Z"),
}


def format_asked(kind: QuestionType, setup: TaskSetup | None) -> AnswerPlace | None:
    """None where no format was asked for or it is unknown. Sheets take the paper's."""
    if setup is None:
        return "first"
    if setup.by_likelihood:
        return None
    if setup.prompt_style not in BUILT_IN_STYLES:
        return setup.answer_place
    return load_prompt_style(setup.prompt_style).answer_place[kind]


def follows_format(grade: Grade, place: AnswerPlace) -> bool:
    """Whether the answer that was read stands where it was asked for."""
    if grade.rule == "judge":
        return False
    if grade.reading == grade.reply.text:
        return place != "last"
    found = _FORMATS[place].match(plain_reply(grade.reply.text))
    return found is not None and set(found[1]) - set("、, ") == set(grade.reading or "")
