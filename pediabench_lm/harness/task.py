"""The class behind every task's YAML."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lm_eval.api.samplers import ContextSampler
from lm_eval.api.task import ConfigurableTask

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    WEIGHTED_TYPES,
    Group,
    Question,
    QuestionType,
    Reply,
)
from pediabench_lm.core.redaction import redact
from pediabench_lm.core.text import printable
from pediabench_lm.dataset.convert import SPLIT, to_dataset, to_document
from pediabench_lm.dataset.fewshot import DEFAULT_SEED, ExamplePool
from pediabench_lm.dataset.prompts import DEFAULT_STYLE, load_prompt_style
from pediabench_lm.dataset.shuffling import shuffled
from pediabench_lm.dataset.workbooks import load_workbook
from pediabench_lm.harness import evaluator
from pediabench_lm.harness.evaluator import is_called_by_command
from pediabench_lm.harness.metrics import AGGREGATIONS, metrics_of, range_metrics
from pediabench_lm.harness.serving import Server, logged_likelihood, logged_text, refuse_keys
from pediabench_lm.models.backend import FIRST_LIMIT_TO_THINK, Request, choices_of
from pediabench_lm.models.lm_eval_adapter import end_mark
from pediabench_lm.runs.lm_eval_output import RECORD_VERSION, from_logged
from pediabench_lm.runs.plan import as_sent, generation_for, with_one_limit
from pediabench_lm.scoring.gaps import is_too_many, stuck_in_thinking
from pediabench_lm.scoring.rules import grade_reply
from pediabench_lm.scoring.sampling import limited
from pediabench_lm.scoring.weights import UNWEIGHTED, read_table, table_weighting

Document = dict[str, Any]

_EDITION_MARKS = {"demo": "DEMO, not PediaBench scores", "modified": "NOT the official data"}


@contextmanager
def _message_instead_of_traceback() -> Iterator[None]:
    """The lm_eval command would show our errors as tracebacks. Python callers get the error."""
    try:
        yield
    except PediaBenchError as error:
        if not is_called_by_command():
            raise
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        raise SystemExit(error.exit_code) from None


class _UnrelatedExamples(ContextSampler):  # type: ignore[misc]
    def __init__(self, questions: dict[str, Question]) -> None:
        super().__init__()
        self._questions = questions
        self._pool = ExamplePool(list(questions.values()))
        self._example_seed: int | None = DEFAULT_SEED

    def set_rnd(self, rnd: int | None) -> "_UnrelatedExamples":
        self._example_seed = rnd
        return self

    def sample(self, n: int, eval_doc: Document, **_: Any) -> list[Document]:
        examples = self._pool.pick(self._questions[eval_doc["id"]], n, self._example_seed)
        return [to_document(example) for example in examples]


class PediaBenchTask(ConfigurableTask):  # type: ignore[misc]
    """Reads the `prompt_style` and `difficulty` metadata, and scores by our one set of rules."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._kind = kind = QuestionType(config["dataset_name"])
        self._arguments = metadata = config.get("metadata") or {}  # with lm-eval's model_args
        table_path = metadata.get("difficulty") if kind in WEIGHTED_TYPES else None
        with _message_instead_of_traceback():
            refuse_keys(metadata)
            self._style = load_prompt_style(str(metadata.get("prompt_style") or DEFAULT_STYLE))
            self._table = read_table(str(table_path)) if table_path else None
            generation = generation_for(config.get("generation_kwargs"), kind, self._style)
            self._workbook = load_workbook(kind)
        variant = config.get("dataset_kwargs") or {}
        self._is_shuffled = bool(variant.get("shuffled"))
        self._questions = {  # as they are shown
            q.id: shuffled(q) if self._is_shuffled else q for q in self._workbook.questions
        }
        self._weighting = UNWEIGHTED
        code = variant.get("group")
        self._group = Group(code) if code else None
        self._asked = [q for q in self._workbook.questions if self._group in (None, q.group)]
        self._overrides: dict[str, Any] = {}
        self._lm: Any = None
        self._server: Server | None = None
        self._failed = self._stuck = self._blocked = 0  # questions, in all processes
        self._stuck_ids: Collection[str] = ()

        # The report reads this record from lm-eval's results file.
        self._record: dict[str, Any] = {
            "format_version": RECORD_VERSION,
            "prompt_style": self._style.name,
            "prompt": self._style.fingerprint(kind),
            "answer_place": self._style.place_to_record(kind),
            "weighting": str(self._table.title if self._table else UNWEIGHTED.source),
            **({"group": code, "size": len(self._questions)} if code else {}),
            **({"shuffled": True} if self._is_shuffled else {}),
        }
        super().__init__(
            config={name: value for name, value in config.items() if name != "class"}
            | {
                "metadata": redact(metadata) | {"pediabench": self._record},
                "generation_kwargs": generation,
                "process_results": "process_results",  # any value: the method below does it
            }
        )
        self.sampler = _UnrelatedExamples(self._questions)
        self._name = self.config.task_alias or self.config.task
        self._generation = dict(self.config.generation_kwargs or {})

    def download(self, *_: Any, **__: Any) -> None:
        shown = tuple(self._questions[question.id] for question in self._asked)
        self.dataset = {SPLIT: to_dataset(replace(self._workbook, questions=shown))}

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "generation_kwargs":
            self._overrides = with_one_limit(value)
            self._generation = (self._generation if update else {}) | self._overrides
        super().set_config(key, value, update)

    def doc_iterator(
        self, *, rank: int = 0, limit: int | None = None, world_size: int = 1, **options: Any
    ) -> Iterable[tuple[int, Document]]:
        """A limit takes the questions that `pediabench run` takes: the first rows are one group."""
        if not limit or options.get("samples"):
            return list(super().doc_iterator(rank=rank, world_size=world_size, **options))
        chosen = {question.id for question in limited(self._asked, int(limit), DEFAULT_SEED)}
        places = [place for place, question in enumerate(self._asked) if question.id in chosen]
        return ((place, self.eval_docs[place]) for place in places[rank::world_size])

    def doc_to_text(self, doc: Document, *_: Any) -> str:
        return self._style.render(self._questions[doc["id"]])

    def doc_to_target(self, doc: Document, *_: Any) -> str:
        return self._style.right_reply(self._questions[doc["id"]])

    def doc_to_choice(self, doc: Document, *_: Any) -> list[str]:
        return choices_of(self._questions[doc["id"]])

    @property
    def _by_likelihood(self) -> bool:
        return bool(self.OUTPUT_TYPE == "multiple_choice")

    def build_all_requests(self, **options: Any) -> None:
        with _message_instead_of_traceback():
            chosen = self.doc_iterator(limit=options.get("limit"), samples=options.get("samples"))
            questions = [self._questions[doc["id"]] for _, doc in chosen]
            self._count = len(questions)
            if self._table:  # checked now, before any model time is spent
                self._weighting = table_weighting(self._table, questions, self._workbook.version)
            self._prepare(
                bool(options.get("apply_chat_template")), options.get("system_instruction")
            )
            if self._server and self._server.model.is_chat:
                options["chat_template"] = self._server.model.chat
            # lm-eval's request cache ignores the data, the prompt style and the token limit.
            super().build_all_requests(**options | {"cache_requests": False})
            if self._server and self.instances:
                self._server.model.check(self._requests(self.instances)[0])
                method = "loglikelihood" if self._by_likelihood else "generate_until"
                evaluator.divert(self._lm, method, self.instances, self._answer)
        self.config.task_alias = self._label()

    def _prepare(self, chat: bool, system_instruction: str | None) -> None:
        """Find the model, and choose the limits that suit it."""
        self._lm = evaluator.evaluated_model()
        generation = self._generation
        if self._lm is None:  # another program will send the requests, each once
            generation = ({"max_gen_toks": FIRST_LIMIT_TO_THINK} if chat else {}) | generation
        else:
            required = {"stop" if name == "until" else name for name in self._overrides}
            self._server = Server(
                self._lm,
                self._arguments,
                chat=chat,
                by_likelihood=self._by_likelihood,
                required=required,
            )
            use = self._server.model.template_use(system_instruction)
            self._record |= {"chat_template": chat, "template": use and use.model_dump()}
        if not self._by_likelihood:
            ends_turns = chat or bool(self._server and end_mark(self._server.model.lm))
            self.config.generation_kwargs = as_sent(generation, self._kind, self._style, ends_turns)

    def _requests(self, instances: Sequence[Any]) -> list[Request]:
        """One for each question to be asked. A likelihood task has an instance for each choice."""
        if not self._by_likelihood:
            by_user = "max_gen_toks" in self._generation
            return [
                Request(self._questions[i.doc["id"]], i.args[0], i.args[1], (), by_user, i)
                for i in instances
            ]
        assert self._server
        choices: dict[str, dict[int, Any]] = defaultdict(dict)
        for instance in instances:
            choices[instance.doc["id"]][instance.idx] = instance
        start = self._server.model.reply_start
        return [
            Request(
                self._questions[key],
                own[0].args[0],
                {},
                [start + instance.args[1] for instance in own.values()],
                origin=own[0],
            )
            for key, own in choices.items()
        ]

    def _answer(self, instances: Sequence[Any]) -> list[Any]:
        assert self._server
        requests = self._requests(instances)
        with _message_instead_of_traceback():
            replies = self._server.answer(requests, self._name)
        self._record |= {"marked": True, "served_as": list(self._server.model.names.known)}
        if not self._by_likelihood:
            self.config.generation_kwargs = dict(self._server.used or self.config.generation_kwargs)
            return [logged_text(reply) for reply in replies]
        by_id = {r.question.id: reply for r, reply in zip(requests, replies, strict=True)}
        return [
            logged_likelihood(by_id[i.doc["id"]], self.doc_to_choice(i.doc)[i.idx])
            for i in instances
        ]

    def _label(self) -> str:
        """The task's name in lm-eval's table, with what makes it less than the paper's score."""
        kind, count, size = self._kind, self._count, len(self._asked)
        marks = [
            self._group and self._group.english,
            "options shuffled" if self._is_shuffled else None,
            _EDITION_MARKS.get(self._workbook.edition),
            f"partial, {count} of {size}" if count < size else None,
            f"{self._failed} failed" if self._failed else None,
            f"{self._blocked} blocked, as 0" if self._blocked else None,
            f"{self._stuck} never left their thinking" if self._stuck else None,
            "only a range" if self._has_only_range else None,
            UNWEIGHTED.source if kind in WEIGHTED_TYPES and not self._table else None,
            "ungraded" if kind in JUDGED_TYPES else None,
        ]
        return f"{self._name} ({'; '.join(filter(None, marks))})" if any(marks) else str(self._name)

    @property
    def _has_only_range(self) -> bool:
        return is_too_many(self._failed, self._count) or bool(self._stuck)

    def apply_filters(self) -> None:
        """Count the questions without an answer of the model's own. All metrics depend on it."""
        if self._server and self.instances and not self._record.get("marked"):
            raise evaluator.lm_eval_has_changed()
        results = defaultdict(list)
        for instance in self.instances:
            results[instance.doc["id"]].append(instance.resps[0])
        found = {key: self._reply(self._questions[key], own) for key, own in results.items()}
        replies = {key: reply for key, reply in found.items() if reply}
        self._stuck_ids = stuck_in_thinking(replies)
        blocked = sum(reply.finish == "blocked" for reply in replies.values())
        self._failed, stuck, self._blocked = (
            evaluator.sum_over_processes(self._lm, count)
            for count in (len(found) - len(replies), len(self._stuck_ids), blocked)
        )
        self._stuck = stuck if is_too_many(stuck, self._count) else 0
        self.config.task_alias = self._label()
        self._say_causes()
        super().apply_filters()

    def _say_causes(self) -> None:
        if self._server and self._server.failures:
            cause = Message(
                "calls_failed",
                count=len(self._server.failures),
                cause=self._server.failures[-1].notice,
            )
            print(f"{self._name}: {printable(cause)}", file=sys.stderr)
        if self._stuck:
            print(f"{self._name}: {Message('stuck_remedy')}", file=sys.stderr)

    def _reply(self, question: Question, results: Sequence[Any]) -> Reply | None:
        return from_logged(question, results, self._by_likelihood)

    def process_results(self, doc: Document, results: Sequence[Any]) -> Mapping[str, Any]:
        if evaluator.only_predicts(self):
            return {"bypass": 0}
        question = self._questions[doc["id"]]
        reply, level = self._reply(question, results), self._weighting.levels.get(question.id)
        grade = grade_reply(question, reply or Reply(""), level=level)
        # The published counts of each level are those of a whole official type.
        estimate = self._workbook.edition == "official" and not (self._group or self._is_shuffled)
        metrics = metrics_of(grade, estimate=estimate) if reply else {}
        if not (self._failed or self._stuck):
            return metrics
        is_open = not reply or bool(self._stuck and question.id in self._stuck_ids)
        return range_metrics(grade, metrics, is_open=is_open, only_range=self._has_only_range)

    def aggregation(self) -> dict[str, Callable[..., Any]]:
        return {**super().aggregation(), **AGGREGATIONS}
