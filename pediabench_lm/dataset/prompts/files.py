"""Reading and checking a YAML or JSON file of prompts."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Literal

import yaml
from pydantic import ConfigDict, PositiveInt

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, read_text
from pediabench_lm.core.formats import Record, validate
from pediabench_lm.core.garbled import is_garbled
from pediabench_lm.core.provenance import AnswerPlace
from pediabench_lm.core.records import QuestionType
from pediabench_lm.core.text import excerpt

# Only a name in braces is a placeholder, so a JSON example in a prompt needs no escaping.
PLACEHOLDER = re.compile(
    r"\{(?P<double>\{ *)?(?P<name>[A-Za-z_]\w{1,40})(?(double) *\})\}", re.ASCII
)
# What a writer may have meant as one, such as {疾病组} or lm-eval's {{ doc.group }}.
_LIKE_PLACEHOLDER = re.compile(r"\{(?P<double>\{ *)?(?P<name>[^\W\d][\w.-]{1,40})(?(double) *\})\}")
_LATEX_COMMAND = re.compile(r"\\[a-z]+\Z")  # as in \boxed{answer}
_PLACEHOLDERS_BY_KEY = {
    "tof": ("question",),
    "es": ("question",),
    "ca": ("question",),
    "mc": ("question", "options"),
    "mc_multi": ("question", "options"),
    "pa": ("question", "candidates"),
}
_MOST_VALUES = 500  # far more than a file of prompts has; YAML reads many values slowly
_JSON_TOKEN = re.compile(r'[{}]|(?P<string>"(?:[^"\\]|\\.)*")(?P<colon>\s*:)?')
_ADVICE = "Write each prompt as 'mc: |-', with its text indented below."

_Key = tuple[int, str, int]  # the mapping that it is in, its text, and its offset in the file


class StyleFile(Record):
    """What a file of prompts may hold."""

    model_config = ConfigDict(extra="forbid")

    tof: str | None = None
    mc: str | None = None
    mc_multi: str | None = None
    pa: str | None = None
    es: str | None = None
    ca: str | None = None
    pair_format: Literal["lines", "list"] = "lines"
    answer_place: AnswerPlace | None = None
    max_tokens: Mapping[QuestionType, PositiveInt] = {}

    @property
    def templates(self) -> dict[QuestionType, str]:
        """The prompt of each question type that the file has one for."""
        given = zip(QuestionType, (self.tof, self.mc, self.pa, self.es, self.ca), strict=True)
        return {kind: text for kind, text in given if text is not None}


def read_style_file(path: Path) -> StyleFile:
    """Read a file of prompts. Any fault in it is an InputError that says how to mend it."""
    text = read_text(path, MEGABYTE)
    value = _parse(text, path)
    if not isinstance(value, dict):
        raise InputError(f"{path} is not a prompt for each question type. {_ADVICE}")
    file = validate(StyleFile, value, str(path))
    for key in _PLACEHOLDERS_BY_KEY:
        template = getattr(file, key)
        if template is None and key in value:
            raise InputError(f"{path}: the {key} prompt is empty. {_ADVICE}")
        if template is not None:
            _check_text(template, key, path)
            _check_placeholders(template, key, path)
    return file


def _parse(text: str, path: Path) -> object:
    """Parse JSON or YAML. It gives None for YAML with too many values."""
    try:
        # PyYAML refuses the tabs that JSON may be indented with.
        if path.suffix.lower() == ".json":
            value, keys = json.loads(text), list(_json_keys(text))
        elif next(islice(yaml.parse(text), _MOST_VALUES, None), None):
            return None
        else:
            value, keys = yaml.safe_load(text), list(_yaml_keys(yaml.compose(text), set()))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else getattr(error, "lineno", 1)
        raise InputError(f"{path}, line {line}: the prompts cannot be parsed. {_ADVICE}") from None
    _refuse_repeated_keys(keys, text, path)
    return value


def _refuse_repeated_keys(keys: list[_Key], text: str, path: Path) -> None:
    """Refuse a key that is given twice. Both parsers would keep the last, and say nothing."""
    seen: dict[tuple[int, str], int] = {}
    for mapping, key, start in keys:
        earlier = seen.setdefault((mapping, key), start)
        if earlier != start:
            first, line = (text.count("\n", 0, at) + 1 for at in (earlier, start))
            raise InputError(
                f"{path}, line {line}: {excerpt(key)} is given twice, first on line {first}. "
                "Remove or rename one."
            )


def _json_keys(text: str) -> Iterator[_Key]:
    objects = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            objects.append(token.start())
        elif token[0] == "}":
            objects.pop()
        elif token["colon"]:
            yield objects[-1], json.loads(token["string"]), token.start()


def _yaml_keys(node: yaml.Node | None, visited: set[int]) -> Iterator[_Key]:
    if not isinstance(node, yaml.CollectionNode) or id(node) in visited:  # aliases repeat nodes
        return
    visited.add(id(node))
    for child in node.value:
        if isinstance(node, yaml.MappingNode):
            key, child = child
            yield id(node), key.value, key.start_mark.index
        yield from _yaml_keys(child, visited)


def _check_text(template: str, key: str, path: Path) -> None:
    if any(map(is_garbled, template.splitlines())):
        raise InputError(
            f"{path}: the Chinese in the {key} prompt was lost when the file was saved. Type it "
            "again, and save the file as UTF-8."
        )


def _check_placeholders(template: str, key: str, path: Path) -> None:
    """Require the needed placeholders, and refuse any other, which would reach the model."""
    needed = _PLACEHOLDERS_BY_KEY[key]
    found = {
        match["name"]
        for match in _LIKE_PLACEHOLDER.finditer(template)
        if match["name"] in needed or not _LATEX_COMMAND.search(template[: match.start()][-20:])
    }
    listed = " and ".join(f"{{{name}}}" for name in needed)
    if unknown := sorted(found.difference(needed)):
        raise InputError(
            f"{path}: the {key} prompt holds {{{unknown[0]}}}, which is no placeholder. It can "
            f"hold {listed}. To show braces, put a space after the first."
        )
    if not found.issuperset(needed):
        raise InputError(f"{path}: the {key} prompt must hold {listed}.")
