"""How two systems under test differ. That is what is being compared, so it is only shown."""

from collections.abc import Iterable, Iterator
from typing import Any

from pediabench_lm.core.conditions import POLICY, Conditions, Mismatch, Unknown, contrasted
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import QuestionType

# Two models always differ in these. They are news only when the models have one name.
_WHICH_MODEL = ("revision", "served_as", "checkpoint", "server")
# A prompt is its style and a fingerprint, and a task is its name and a version. This word of each
# is the same for all the types.
_SHORT_WORD = {"prompt": 0, "task": -1}


def system_changes(found: Iterable[Mismatch]) -> tuple[Mismatch, ...]:
    """Pick the differences in the system that are worth showing."""
    system = [mismatch for mismatch in found if POLICY[mismatch.name].kind == "system"]
    is_other_model = any(mismatch.name == "model" for mismatch in system)
    return tuple(m for m in system if not (is_other_model and m.name in _WHICH_MODEL))


def describe_change(change: Mismatch, first: Conditions, second: Conditions) -> Iterator[Message]:
    """Say what the second run has in place of the first's value, once for the types that agree.

    The values come from the conditions given, which for a paper are the public ones.
    """
    types_by_text: dict[Message, list[QuestionType]] = {}
    if not change.types:
        values = (side.values.get((change.name, None)) for side in (first, second))
        types_by_text[_in_words(change.name, *values)] = []
    for kind in change.types:
        values = (side.values.get((change.name, kind)) for side in (first, second))
        types_by_text.setdefault(_in_words(change.name, *values), []).append(kind)
    shared_types = [kind for kind in first.types if kind in second.types]
    for text, kinds in types_by_text.items():
        what = Message(f"condition_{change.name}")
        if kinds and kinds != shared_types:
            what = Message("for_types", what=what, types=[kind.value for kind in kinds])
        yield Message("condition", what=what, value=text)


def _in_words(name: str, first: Any, second: Any) -> Message:
    unknown = [side for side in (first, second) if isinstance(side, Unknown)]
    names = sorted({name for side in unknown for name in side.names})
    if names:
        return Message("change_not_stored", names=names)
    if len(unknown) == 2:
        return Message("change_not_recorded")
    if first == second:
        return Message("change_private")
    if name in _SHORT_WORD:
        short = [v.split()[_SHORT_WORD[name]] if isinstance(v, str) else v for v in (first, second)]
        if short[0] != short[1]:
            first, second = short
    before, after = contrasted(*("" if side is None else side for side in (first, second)))
    return Message("change", before=before, after=after)
