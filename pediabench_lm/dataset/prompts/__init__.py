"""What a model is asked: the built-in prompt styles, and users' own."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.formats import Record
from pediabench_lm.core.provenance import AnswerPlace
from pediabench_lm.core.records import WEIGHTED_TYPES, Question, QuestionType
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.prompts.files import PLACEHOLDER, read_style_file
from pediabench_lm.dataset.sources import as_type

DEFAULT_STYLE = "answer"
BUILT_IN_STYLES = (DEFAULT_STYLE, "paper", "cot")
CUSTOM = "custom"
# The tasks' version, which rises whenever a built-in prompt or a limit changes.
VERSION, FIRST_VERSION = "2.0", "1.0"

# Where a base model starts an exercise of its own. tasks/_template.yaml has the same.
BASE_MODEL_STOPS = ("\n\n题目：", "\n\n你是一名儿科医生")
# The fixed token limits of a model that never ends its turn, by what the prompt asks for.
_LIMITS = dict(zip(QuestionType, (32, 32, 512, 1024, 1024), strict=True))
_LIMITS_WITH_REASONS = {"first": 256, "last": 1024}
_LIMIT_OF_A_LIST = 1024


class PromptStyle(Record):
    """The full text of a run's prompts. A run folder stores it."""

    name: str  # a built-in style's, or "custom"
    version: str = VERSION
    templates: Mapping[QuestionType, str]
    multi_select: str | None = None  # for MC questions with several answers, if it differs
    max_tokens: Mapping[QuestionType, int] = {}  # the limits that a user's own file sets
    pair_format: Literal["lines", "list"] = "lines"
    # Of ToF and MC. A type is absent where a user's own prompt does not say.
    answer_place: Mapping[QuestionType, AnswerPlace] = {}

    def place_to_record(self, question_type: QuestionType) -> AnswerPlace | None:
        """The answer's place, for a run's record. None for a built-in style, whose name says it."""
        return None if self.name in BUILT_IN_STYLES else self.answer_place.get(question_type)

    def reasons_first(self, question_type: QuestionType) -> bool:
        """Whether the prompt asks for reasons, and for the answer after them."""
        return self.answer_place.get(question_type) == "last"

    def fixed_limit(self, question_type: QuestionType) -> int:
        """The token limit of a model without a chat template."""
        limit = _LIMITS[question_type]
        if self.name == CUSTOM and self.version == FIRST_VERSION:
            return limit
        if question_type is QuestionType.PA and self.pair_format == "list":
            return _LIMIT_OF_A_LIST
        return _LIMITS_WITH_REASONS.get(self.answer_place.get(question_type, ""), limit)

    def render(self, question: Question) -> str:
        """The prompt for a question."""
        fields = {
            "question": _numbered(question.blanks) if question.blanks else question.text,
            "options": "\n".join(f"{label}. {text}" for label, text in question.options.items()),
            "candidates": "\n".join(f"- {text}" for text in question.candidates),
        }
        if question.multi and self.multi_select:
            template = self.multi_select
        else:
            template = self.templates[question.type]
        return PLACEHOLDER.sub(lambda found: fields.get(found["name"], found[0]), template)

    def right_reply(self, question: Question) -> str:
        """The key in the form that the prompt asks for, as few-shot examples show it."""
        if question.type is not QuestionType.PA:
            prefix = "答案：" if self.reasons_first(question.type) else ""
            return prefix + question.answer
        if self.pair_format == "list":
            pairs = list(zip(question.blanks, question.pair_answers, strict=True))
            return json.dumps(pairs, ensure_ascii=False)
        return _numbered(question.pair_answers)

    def fingerprint(self, question_type: str) -> str:
        """A short hash of one question type's templates."""
        kind = as_type(question_type)
        if kind is QuestionType.MC and self.multi_select:
            return fingerprint([self.templates[kind], self.multi_select])[:12]
        return fingerprint(self.templates[kind])[:12]


def load_prompt_style(
    style: str | Path | PromptStyle = DEFAULT_STYLE, version: str = VERSION
) -> PromptStyle:
    """A built-in style by name, or a YAML file. Types that it omits keep the default prompt."""
    if isinstance(style, PromptStyle):
        return style
    if isinstance(style, str) and style in BUILT_IN_STYLES:
        return _built_in(style, version)
    path = Path(style).expanduser()
    if not path.exists():
        raise InputError(
            f"The prompt style {style} is none of {', '.join(BUILT_IN_STYLES)}, and no such file "
            "exists. Check the name."
        )
    return _read_style(path, CUSTOM, _built_in(DEFAULT_STYLE, version))


@cache
def _built_in(name: str, version: str) -> PromptStyle:
    folder = Path(__file__).parent
    if version == FIRST_VERSION:
        folder /= "version_1"
    if name == DEFAULT_STYLE:
        default = PromptStyle(name=name, version=version, templates={})
    else:
        default = _built_in(DEFAULT_STYLE, version)
    return _read_style(folder / f"{name}.yaml", name, default)


def _read_style(path: Path, name: str, default: PromptStyle) -> PromptStyle:
    """Read a file of prompts, and take what it leaves out from `default`."""
    file = read_style_file(path)
    own = file.templates
    multi_select = file.mc_multi
    if multi_select is None and QuestionType.MC not in own:
        multi_select = default.multi_select
    places = {
        kind: file.answer_place if kind in own else default.answer_place.get(kind)
        for kind in WEIGHTED_TYPES
    }
    return PromptStyle(
        name=name,
        version=default.version,
        templates={**default.templates, **own},
        multi_select=multi_select,
        max_tokens=file.max_tokens,
        pair_format=file.pair_format,
        answer_place={kind: place for kind, place in places.items() if place},
    )


def _numbered(lines: tuple[str, ...]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))
