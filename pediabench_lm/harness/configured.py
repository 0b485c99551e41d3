"""A task as its YAML and --metadata set it up: its questions, prompts and record."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from lm_eval.api.samplers import ContextSampler
from lm_eval.api.task import ConfigurableTask
from lm_eval.config.task import TaskConfig

from pediabench_lm.core.records import WEIGHTED_TYPES, Question, QuestionType
from pediabench_lm.core.redaction import redact
from pediabench_lm.core.text import fingerprint
from pediabench_lm.dataset.convert import SPLIT
from pediabench_lm.dataset.fewshot import DEFAULT_SEED, ExamplePool
from pediabench_lm.dataset.prompts import BASE_MODEL_STOPS, CUSTOM, VERSION
from pediabench_lm.harness import evaluator, task_config
from pediabench_lm.harness.options import JUDGE_FIELDS, Options, read_options
from pediabench_lm.harness.questions import (
    Document,
    TaskData,
    as_dataset,
    load_task_data,
    question_in,
)
from pediabench_lm.harness.task_config import Config
from pediabench_lm.models.backend import choices_of
from pediabench_lm.runs.lm_eval_records import RECORD_VERSION
from pediabench_lm.runs.plan import checked_overrides, generation_for
from pediabench_lm.scoring.weights import UNWEIGHTED


class _UnrelatedExamples(ContextSampler):  # type: ignore[misc]
    """Draws a question's examples from the other questions of its type."""

    def __init__(self, data: TaskData) -> None:
        super().__init__()
        self._sets = data.sets
        self._pools = {k: ExamplePool(list(s.questions.values())) for k, s in data.sets.items()}
        self._example_seed: int | None = DEFAULT_SEED

    def set_rnd(self, rnd: int | None) -> "_UnrelatedExamples":
        self._example_seed = rnd
        return self

    def sample(self, n: int, eval_doc: Document, **_: Any) -> list[Document]:
        part = self._sets[eval_doc["type"]]
        question = part.questions[eval_doc["id"]]
        examples = self._pools[part.type].pick(question, n, self._example_seed)
        return [part.documents[example.id] for example in examples]


class ConfiguredTask(ConfigurableTask):  # type: ignore[misc]
    """Gives lm-eval our questions and prompts, wherever the YAML does not name others."""

    def __init__(self, config: dict[str, Any]) -> None:
        config = {name: value for name, value in config.items() if name != "class"}
        # A YAML's own metadata replaces all of the included one's.
        config["metadata"] = self._arguments = {"version": VERSION} | (config.get("metadata") or {})
        with evaluator.errors_as_messages():
            task_config.check_config(config, [field.name for field in fields(TaskConfig)])
            self.options = read_options(self._arguments)
            kinds = self.types_to_ask(config, self.options)
            self.by_likelihood = task_config.is_by_likelihood(config, kinds)
            self.data = load_task_data(config, kinds)
            self._read_prompt_keys(config)
            # The report reads this record from lm-eval's results.
            self._record = self._first_record(config)
            super().__init__(config=self._config_for_lm_eval(config))
        if not task_config.has_own_examples(config):
            self.sampler = _UnrelatedExamples(self.data)
        self.name = self.config.task_alias or self.config.task
        self._overrides: dict[str, Any] = {}  # from --gen_kwargs

    def types_to_ask(self, config: Config, options: Options) -> Sequence[QuestionType]:
        """Choose the question types, and refuse the keys that this kind of task cannot obey."""
        raise NotImplementedError

    def _read_prompt_keys(self, config: Config) -> None:
        """Choose the prompt style and each type's generation settings."""
        self._prompt_changes = task_config.prompt_changes(config)
        self._style = self.options.style
        if config.get("doc_to_text") or config.get("gen_prefix"):
            # Where such a prompt asks for the answer is not known.
            self._style = self._style.model_copy(update={"answer_place": {}})
        if self._prompt_changes:
            self._style = self._style.model_copy(update={"name": CUSTOM})
        # Left to itself, lm-eval would end every reply at its first empty line.
        stops = {"until": list(BASE_MODEL_STOPS)}
        given = None if self.by_likelihood else stops | (config.get("generation_kwargs") or {})
        self._generation = {
            kind: generation_for(given, kind, self._style) or {} for kind in self.data.sets
        }

    def _first_record(self, config: Config) -> dict[str, Any]:
        """Make our record, as far as it is known before there is a model."""
        types = {}
        for kind, part in self.data.sets.items():
            prompt = self._style.fingerprint(kind)
            if self._prompt_changes:
                template = None if config.get("doc_to_text") else prompt
                prompt = fingerprint([template, self._prompt_changes])[:12]
            types[kind.value] = {
                "prompt": prompt,
                "answer_place": self._style.place_to_record(kind),
                "size": part.size,
                "is_from_workbook": part.is_from_workbook,
                "is_selection": len(part.questions) < part.size,
            }
        is_weighted = any(kind in WEIGHTED_TYPES for kind in self.data.sets)
        table = self.options.table if is_weighted else None
        return {
            "format_version": RECORD_VERSION,
            "prompt_style": self._style.name,
            "weighting": str(table.title if table else UNWEIGHTED.source),
            "types": types,
            **({"group": self.data.group.value} if self.data.group else {}),
            **({"shuffled": True} if self.data.is_shuffled else {}),
        }

    def _config_for_lm_eval(self, config: Config) -> dict[str, Any]:
        """Return the config as lm-eval's own class takes it, and writes it to the results."""
        shown = {key: value for key, value in self._arguments.items() if key not in JUDGE_FIELDS}
        split = config.get("test_split") or SPLIT
        has_samples = (config.get("fewshot_config") or {}).get("samples")
        return {
            **config,
            "metadata": redact(shown) | {"pediabench": self._record},
            "generation_kwargs": dict(next(iter(self._generation.values()))) or None,
            "test_split": split,
            "fewshot_split": None if has_samples else task_config.example_split(config) or split,
            "metric_list": task_config.full_metric_list(config),
            # With any value here, lm-eval looks for no metric functions of its own.
            "process_results": config.get("process_results") or "process_results",
        }

    def download(self, *_: Any, **__: Any) -> None:
        self._documents = self.data.documents()
        self.dataset = {self.config.test_split: as_dataset(self._documents)}
        if self.data.examples:
            self.dataset[self.fewshot_cfg.split] = as_dataset(self.data.examples)

    def test_docs(self) -> Any:
        return self.dataset[self.config.test_split]  # process_docs has been applied

    def fewshot_docs(self) -> Any:
        return None if self.fewshot_cfg.split == self.config.test_split else super().fewshot_docs()

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            with evaluator.errors_as_messages():
                self._overrides = checked_overrides(value)
            for kind, settings in self._generation.items():
                self._generation[kind] = (settings if update else {}) | self._overrides
        super().set_config(key, value, update)

    def doc_to_text(self, doc: Document, doc_to_text: Any = None) -> Any:
        if doc_to_text or self.config.doc_to_text:
            return super().doc_to_text(doc, doc_to_text)
        return self._style.render(self._question(doc))

    def doc_to_target(self, doc: Document, doc_to_target: Any = None) -> Any:
        if doc_to_target or self.config.doc_to_target:
            return super().doc_to_target(doc, doc_to_target)
        return self._style.right_reply(self._question(doc))

    def doc_to_choice(self, doc: Document, *_: Any) -> list[str]:
        return choices_of(self._question(doc))

    def _question(self, doc: Document) -> Question:
        """Read a tested row or an example. An example of the user's may have a tested row's id."""
        return question_in(doc, f"Task {self.config.task}: a few-shot example")
