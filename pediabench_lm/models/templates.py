"""A checkpoint's chat template. What it does is found out by rendering it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from pediabench_lm.core.arguments import THINKING_SWITCHES
from pediabench_lm.core.provenance import TemplateUse
from pediabench_lm.core.thinking import is_thinking_token

Messages = Sequence[Mapping[str, str]]

# A template that writes today's date would give other prompts, and other replies, each day.
_FIXED_DATE = datetime(2026, 1, 1)
_QUESTION = {"role": "user", "content": "问甲"}
_REPLY = {"role": "assistant", "content": "答乙"}
_NEXT_QUESTION = {"role": "user", "content": "问丙"}
_SYSTEM = {"role": "system", "content": "规丁"}


class ChatTemplate:
    """Renders a chat as the model saw chats in its training."""

    def __init__(self, tokenizer: Any, options: Mapping[str, Any], thinking: bool | None) -> None:
        """Take a tokenizer's template, with the user's `options` for it.

        `thinking` counts only if the options set no thinking switch. None leaves it as it is.
        """
        self._tokenizer, self._options = tokenizer, dict(options)
        self._text = tokenizer.get_chat_template(self._options.pop("chat_template", None))
        # The user may know a switch by another name than this template does.
        chosen = [options[name] for name in THINKING_SWITCHES if options.get(name) is not None]
        wanted = chosen[0] if chosen else thinking
        if self._switch and wanted is not None:
            self._options[self._switch] = bool(wanted)

    def __call__(self, messages: Messages, add_generation_prompt: bool = True) -> str:
        if messages[0]["role"] == "system" and not self._takes_system:
            system, first, *rest = messages
            messages = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        return self._render(
            messages,
            add_generation_prompt=add_generation_prompt,
            continue_final_message=not add_generation_prompt,
        )

    def use(self, system_instruction: str | None) -> TemplateUse:
        """What it does to a run's prompts, for the record."""
        messages = [_QUESTION]
        if system_instruction and self._takes_system:
            messages = [_SYSTEM, _QUESTION]
        on_another_day = self._render(messages, date=datetime(2001, 2, 3))
        has_date = self._render(messages) != on_another_day
        return TemplateUse(
            thinking=self.thinks,
            date=_FIXED_DATE.date().isoformat() if has_date else None,
            system_in_user_turn=bool(system_instruction) and not self._takes_system,
        )

    @cached_property
    def thinks(self) -> bool | None:
        """Whether its thinking switch is on. None if it has no switch."""
        if not self._switch:
            return None
        return self._prompt() == self._prompt(**{self._switch: True})

    @cached_property
    def reply_start(self) -> str:
        """What it writes between the prompt and an answer, such as GLM's line break."""
        prompt = self._prompt()
        before, _ = self._around_reply()
        return before.removeprefix(prompt) if before.startswith(prompt) else ""

    @cached_property
    def end_of_turn(self) -> int | None:
        """The token that follows a reply. GLM has none there, and starts the user's turn."""
        added = self._tokenizer.get_added_vocab()
        marks = {n for token, n in added.items() if token.strip() and not is_thinking_token(token)}
        # The last reply comes first: gpt-oss ends earlier ones with the token that ends thinking.
        for more in ((), (_NEXT_QUESTION,)):
            after = self._around_reply(*more)[1].partition(_NEXT_QUESTION["content"])[0]
            tokens = self._tokenizer.encode(after, add_special_tokens=False)
            for token in tokens:
                if token in marks:
                    return int(token)
        return None

    @cached_property
    def _switch(self) -> str | None:
        """The name of the option that switches thinking on and off, if there is one."""
        for name in THINKING_SWITCHES:
            if self._prompt(**{name: True}) != self._prompt(**{name: False}):
                return name
        return None

    @cached_property
    def _takes_system(self) -> bool:
        """Whether it shows a system message. Some raise an error for one, and some drop it."""
        try:
            return _SYSTEM["content"] in self._render([_SYSTEM, _QUESTION])
        except TemplateError:
            return False

    def _around_reply(self, *more: Mapping[str, str]) -> tuple[str, str]:
        """The text before and after a reply, in a chat that goes on with `more`."""
        try:
            chat = self._render([_QUESTION, _REPLY, *more])
        except TemplateError:  # it takes one turn only
            return "", ""
        before, found, after = chat.partition(_REPLY["content"])
        return (before, after) if found else ("", "")

    def _prompt(self, **options: Any) -> str:
        return self._render([_QUESTION], add_generation_prompt=True, **options)

    def _render(self, messages: Messages, date: datetime = _FIXED_DATE, **options: Any) -> str:
        text = _date_macro(date) + self._text if "strftime_now" in self._text else self._text
        options = self._options | options | {"chat_template": text, "tokenize": False}
        return str(self._tokenizer.apply_chat_template(list(messages), **options))


def _date_macro(date: datetime) -> str:
    """A macro that stands in for transformers' strftime_now, which cannot be given as an option."""
    fields = {f"%{letter}": date.strftime(f"%{letter}") for letter in "aAbBdHIjmMpSyY"}
    fields |= {"%F": date.date().isoformat(), "%-d": str(date.day), "%-m": str(date.month)}
    replacing = "".join(f" | replace('{field}', '{text}')" for field, text in fields.items())
    return "{% macro strftime_now(format) %}{{ format" + replacing + " }}{% endmacro %}{{ '' }}"
