"""What the judge is told: the criteria, the fenced answer and the format to reply in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import yaml

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import MEGABYTE, read_bytes
from pediabench_lm.core.records import JUDGED_TYPES, Question, QuestionType
from pediabench_lm.core.text import encodable, excerpt, fingerprint
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.judge.formats import ReplyFormat
from pediabench_lm.judge.points import POINT_LABEL, PointsFormat, PointsRule
from pediabench_lm.judge.scores import ScoreFormat

DEFAULT_RUBRIC = "v1"  # among the files in rubrics/
_FOLDER = Path(__file__).with_name("rubrics")
_BASE = "base"  # the key with which a user's file names the built-in rubric that it changes

# Servers turn these into real control tokens, with which an answer could end its own turn.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:s|think|bos|eos|(?:start|end)_of_turn)>)|\[(?=/?INST\]|gMASK\])"
)


@dataclass(frozen=True)
class GradingTask:
    """One answer, ready to be put to a judge."""

    material: str  # the prompt, up to where it says how to reply
    format: ReplyFormat


@dataclass(frozen=True)
class Rubric:
    """The criteria for each type, and the prompt that holds them."""

    version: str
    base: str  # the built-in rubric that it is, or changes
    criteria: Mapping[QuestionType, str]
    prompt: str
    no_question: str
    points: PointsRule | None = None  # without it, the judge gives scores itself

    def as_file(self) -> dict[str, str]:
        """The texts that give this rubric again."""
        texts = {_BASE: self.base}
        if self.version != self.base:
            texts |= {kind.value: text for kind, text in self.criteria.items()}
        return texts

    def full_text(self) -> dict[str, str]:
        """All of its wording, for a run's folder."""
        criteria = {kind.value: text for kind, text in self.criteria.items()}
        return {"version": self.version, "prompt": self.prompt, **criteria}

    def task(self, question: Question, answer: str) -> GradingTask:
        """The task of grading one answer."""
        # A hash of the answer cannot be written into that answer, so the fence cannot be forged.
        code = fingerprint([question.text, question.answer, answer])[:8]
        reference = question.answer
        reply: ReplyFormat
        if self.points:
            points = key_points(reference)
            reply = PointsFormat(question.type, code, points, self.points)
            reference = "\n".join(
                f"[{POINT_LABEL}{number}] {' '.join(point.split())}"
                for number, point in enumerate(points, 1)
            )
        else:
            reply = ScoreFormat(question.type, code, f"{question.text}\n{reference}\n{answer}")
        material = self.prompt.format(
            kind=question.type.chinese,
            criteria=self.criteria[question.type],
            question=question.text or self.no_question,
            reference=reference,
            code=code,
            answer=answer,
        )
        return GradingTask(escape_control_tokens(material), reply)


def load_rubric(source: str | Path | Mapping[str, str] | None) -> Rubric:
    """A built-in rubric by its name, or a user's file or its texts, which change the criteria."""
    built_in = built_in_rubrics()
    if source is None:
        source = DEFAULT_RUBRIC
    if isinstance(source, Mapping):
        texts = dict(source)
    elif isinstance(source, str) and source in built_in:
        texts = {_BASE: source}
    else:
        file = Path(source).expanduser()
        if not (file.suffix or file.exists()):
            raise InputError(f"The rubric {file} is no file, and none of {', '.join(built_in)}.")
        texts = _read_texts(file)
    base = built_in[texts.get(_BASE, DEFAULT_RUBRIC)]
    if texts.keys() <= {_BASE}:
        return base
    criteria = {kind: texts.get(kind.value, ours) for kind, ours in base.criteria.items()}
    version = f"custom-{fingerprint([base.version, criteria])[:12]}"
    return replace(base, version=version, criteria=criteria)


@cache
def built_in_rubrics() -> dict[str, Rubric]:
    """The rubrics in rubrics/, by name."""
    rubrics = {}
    for file in sorted(_FOLDER.glob("*.yaml")):
        data = yaml.safe_load(file.read_bytes())
        criteria = {kind: data[kind.value] for kind in JUDGED_TYPES}
        rule = PointsRule(**data["points"]) if "points" in data else None
        rubrics[file.stem] = Rubric(
            file.stem, file.stem, criteria, data["prompt"], data["no_question"], rule
        )
    return rubrics


def escape_control_tokens(prompt: str) -> str:
    """Break up any text in a prompt that a server would take for a control token."""
    return _CONTROL_TOKEN.sub(r"\g<0> ", encodable(prompt))


def _read_texts(path: Path) -> dict[str, str]:
    """Read and check a user's rubric file."""
    advice = "Write it as UTF-8 YAML with the keys es and ca, each holding the criteria as text."
    try:
        # Nodes rather than values: a key given twice shows, and aliases are never expanded.
        root = yaml.compose(read_bytes(path, MEGABYTE // 4), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{where} is not readable YAML. {advice}") from None

    texts: dict[str, str] = {}
    entries = root.value if isinstance(root, yaml.MappingNode) else []
    for key, text in entries:
        where = f"{path}, line {key.start_mark.line + 1}"
        name = key.value.lower() if isinstance(key, yaml.ScalarNode) else "?"
        if name not in (*JUDGED_TYPES, _BASE) or name in texts:
            raise InputError(f"{where}: the key {excerpt(name)} is unknown or repeated. {advice}")
        is_text = isinstance(text, yaml.ScalarNode) and text.tag.endswith(":str")
        if not is_text or not text.value.strip():
            raise InputError(f"{where}: {name} holds no text. {advice}")
        texts[name] = "\n".join(line.rstrip() for line in text.value.strip().splitlines())
        if name == _BASE and texts[name] not in built_in_rubrics():
            raise InputError(f"{where}: {_BASE} must be one of {', '.join(built_in_rubrics())}.")
    if not texts.keys() - {_BASE}:
        raise InputError(f"{path} holds no rubric. {advice}")
    return texts
