"""What sets an entry's system apart from the default, and whether the entry is standard.

Standard is today's default prompt, with no system message or examples. Sampling and thinking are
free. Nothing here keeps an entry from being ranked.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pediabench_lm.core.conditions import Conditions, Unknown
from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import FUNCTION, Provenance
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import excerpt
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, load_prompt_style

_MOST_SETTINGS = 6  # one submitter's text must not flood a page that all share


@dataclass(frozen=True)
class System:
    """How an entry was asked, where that is not the default."""

    departures: tuple[Message, ...]  # why it is not standard
    choices: tuple[Message, ...]  # those that a standard entry may make too

    @property
    def is_standard(self) -> bool:
        return not self.departures


def system_of(provenance: Provenance, types: Sequence[QuestionType]) -> System:
    """Describe how these question types were asked."""

    def collect(traits: Callable[[Provenance, QuestionType], Iterator[Message]]) -> list[Message]:
        found: dict[Message, list[str]] = {}
        for kind in types:
            for trait in traits(provenance, kind):
                found.setdefault(trait, []).append(kind.value)
        return [
            trait if len(kinds) == len(types) else Message("in_types", value=trait, types=kinds)
            for trait, kinds in found.items()
        ]

    return System(tuple(collect(_departures)), tuple(collect(_choices)))


def _departures(provenance: Provenance, kind: QuestionType) -> Iterator[Message]:
    setup, default = provenance.setups.get(kind), load_prompt_style()
    if not setup:
        yield Message("system_sheet")
        return
    if provenance.model.backend == FUNCTION:
        yield Message("system_function")
    if setup.prompt_style not in BUILT_IN_STYLES:
        yield Message("system_custom_prompt")
    elif setup.prompt_style != default.name:
        yield Message("system_other_prompt", style=setup.prompt_style)
    elif (setup.task_version, setup.prompt) != (default.version, default.fingerprint(kind)):
        yield Message("system_older_prompt")
    if setup.system_instruction:
        yield Message("system_message")
    if setup.num_fewshot:
        yield Message("system_examples", count=setup.num_fewshot)
    values = Conditions.of(provenance, [kind]).values
    if any(isinstance(value, Unknown) for (_, of), value in values.items() if of is kind):
        yield Message("system_unrecorded")


def _choices(provenance: Provenance, kind: QuestionType) -> Iterator[Message]:
    setup = provenance.setups.get(kind)
    if not setup or provenance.model.backend == FUNCTION:
        return
    values = Conditions.of(provenance, [kind]).values
    sampling = values.get(("sampling", kind))
    if isinstance(sampling, Mapping):
        for name, value in list(sampling.items())[:_MOST_SETTINGS]:
            if (name, value) != ("temperature", 0):
                yield _setting(name, value)
    if values.get(("thinking", kind)) is True:
        yield Message("system_thinking")
    if setup.by_likelihood:
        yield Message("system_by_likelihood")
    limit = setup.generation.get("max_gen_toks")
    if not setup.chat_template:  # such a model always has a limit
        yield Message("system_no_template")
    elif isinstance(limit, int):
        yield Message("system_token_limit", limit=limit)


def _setting(name: str, value: object) -> Message:
    if value is None:
        return Message("system_servers_own", name=excerpt(name, 24))
    shown = f"{value:g}" if isinstance(value, float) else excerpt(str(value), 12)
    return Message("system_setting", name=excerpt(name, 24), value=shown)
