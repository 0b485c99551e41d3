"""What all our tasks share: asking their questions, grading the essays and keeping the record."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from lm_eval.api.samplers import ContextSampler
from lm_eval.api.task import ConfigurableTask
from lm_eval.api.utils import maybe_delimit
from lm_eval.config.task import TaskConfig

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    WEIGHTED_TYPES,
    Question,
    QuestionType,
    Reply,
    Ungraded,
    combine_versions,
)
from pediabench_lm.core.redaction import redact
from pediabench_lm.core.text import fingerprint, printable
from pediabench_lm.dataset.convert import SPLIT
from pediabench_lm.dataset.fewshot import DEFAULT_SEED, ExamplePool
from pediabench_lm.dataset.prompts import BASE_MODEL_STOPS, CUSTOM, DEFAULT_STYLE, VERSION
from pediabench_lm.harness import evaluator, grading, task_config
from pediabench_lm.harness.options import JUDGE_FIELDS, Options, read_options
from pediabench_lm.harness.questions import (
    Document,
    TaskData,
    as_dataset,
    load_task_data,
    question_in,
)
from pediabench_lm.harness.serving import Server, logged_likelihood, logged_text
from pediabench_lm.harness.task_config import Config
from pediabench_lm.models.backend import FIRST_LIMIT_TO_THINK, Request, choices_of
from pediabench_lm.models.lm_eval_adapter import end_mark
from pediabench_lm.runs.lm_eval_output import read_results
from pediabench_lm.runs.lm_eval_records import (
    GRADE_COLUMN,
    RECORD_VERSION,
    from_logged,
    judge_record,
)
from pediabench_lm.runs.logs import grade_record
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.runs.plan import as_sent, generation_for, with_one_limit
from pediabench_lm.scoring.run import Run
from pediabench_lm.scoring.sampling import limited
from pediabench_lm.scoring.weights import UNWEIGHTED, table_weighting

_EDITION_MARKS = {"demo": "DEMO, not PediaBench scores", "modified": "NOT the official data"}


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


class AskingTask(ConfigurableTask):  # type: ignore[misc]
    """Asks some question types as `pediabench run` would. A subclass adds the metrics.

    lm-eval calls `build_all_requests`, then the model, `apply_filters` and `process_results`.
    """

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
        self._places: list[int] | None = None  # of the documents to ask, while requests are built
        self._server: Server | None = None
        self.evaluation = evaluator.Evaluation()

        # These are filled as the evaluation goes on, and hold the questions of all processes.
        self.questions: dict[str, Question] = {}
        self.replies: dict[str, Reply] = {}  # none for a failed call
        self.verdicts: grading.Verdicts = {}
        self._logged: dict[str, list[Any]] = {}  # each question's results, as lm-eval has them

    def types_to_ask(self, config: Config, options: Options) -> Sequence[QuestionType]:
        """Choose the question types, and refuse the keys that this kind of task cannot obey."""
        raise NotImplementedError

    def score(self) -> list[str | None]:
        """Work on all the replies, before `process_results`. Return the caveats for the table."""
        raise NotImplementedError

    def metrics_for(self, doc: Document) -> Mapping[str, Any]:
        """Return one question's part of each metric."""
        raise NotImplementedError

    # Reading the YAML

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
        has_weights = self.options.table and any(kind in WEIGHTED_TYPES for kind in self.data.sets)
        table = self.options.table if has_weights else None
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
            self._overrides = with_one_limit(value)
            for kind, settings in self._generation.items():
                self._generation[kind] = (settings if update else {}) | self._overrides
        super().set_config(key, value, update)

    # Making the prompts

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

    def doc_iterator(
        self, *, rank: int = 0, limit: int | None = None, world_size: int = 1, **options: Any
    ) -> Iterable[tuple[int, Document]]:
        if options.get("samples"):
            return list(super().doc_iterator(rank=rank, world_size=world_size, **options))
        places = self._places or self._places_within(limit)
        return [(place, dict(self._documents[place])) for place in places[rank::world_size]]

    def _places_within(self, limit: int | None) -> list[int]:
        """Take of each type what `pediabench run --limit` takes. The first rows are one group."""
        chosen = set()
        for kind in self.data.sets:
            asked, fraction = self.data.asked(kind), self.evaluation.fraction
            count = math.ceil(len(asked) * fraction) if limit and fraction else limit
            chosen |= {q.id for q in limited(asked, int(count) if count else None, DEFAULT_SEED)}
        return [place for place, doc in enumerate(self._documents) if doc["id"] in chosen]

    def build_all_requests(self, **options: Any) -> None:
        with evaluator.errors_as_messages():
            self.evaluation = evaluator.evaluation_of(self)
            chosen = self.doc_iterator(limit=options.get("limit"), samples=options.get("samples"))
            self.questions = {doc["id"]: self._question(doc) for _, doc in chosen}
            self._check_before_asking()
            self._prepare(
                bool(options.get("apply_chat_template")), options.get("system_instruction")
            )
            if self._server and self._server.model.is_chat:
                options["chat_template"] = self._server.model.chat
            # Given a limit, lm-eval would keep that many questions in all, and not of each type.
            self._places = self._places_within(options.get("limit"))
            try:
                # Its request cache ignores the data, the prompt style and the token limit.
                super().build_all_requests(**options | {"limit": None, "cache_requests": False})
            finally:
                self._places = None
            if self._server:
                for requests in self._requests(self.instances).values():
                    self._server.model.check(requests[0])
                method = "loglikelihood" if self.by_likelihood else "generate_until"
                evaluator.divert(self.evaluation.lm, method, self.instances, self._answer)
        self._set_label([])

    def construct_requests(self, doc: Document, *arguments: Any, **options: Any) -> Any:
        if not self.by_likelihood:
            record = self._record["types"][doc["type"]]
            self.config.generation_kwargs = record.get("generation", self._generation[doc["type"]])
        return super().construct_requests(doc, *arguments, **options)

    def _check_before_asking(self) -> None:
        """Find every fault of the weights and the judge now, before any model time is spent."""
        self.weighting = UNWEIGHTED
        if self.options.table:
            version = combine_versions([part.version for part in self.data.sets.values()])
            self.weighting = table_weighting(self.options.table, self.questions.values(), version)
        self.judge = None
        has_essays = any(question.type in JUDGED_TYPES for question in self.questions.values())
        if has_essays and (self.options.judge or not self.has_own_metrics):
            settings = None if evaluator.only_predicts(self) else self.options.judge
            self.judge = grading.ready_judge(self.name, settings, self.evaluation)
        self._record["judge"] = self.judge and judge_record(self.judge)

    def _prepare(self, chat: bool, system_instruction: str | None) -> None:
        """Find the model, choose the limits that suit it, and record both."""
        config = self.config
        system = maybe_delimit(system_instruction, config.description, config.fewshot_delimiter)
        self._record["chat_template"] = chat
        self._record["system_instruction"] = fingerprint(system)[:12] if system else None
        defaults, ends_turns = {}, chat
        if self.evaluation.lm is None:  # another program will send the requests, each only once
            defaults = {"max_gen_toks": FIRST_LIMIT_TO_THINK} if chat else {}
        else:
            self._server = Server(
                self.evaluation.lm,
                self._arguments,
                chat=chat,
                by_likelihood=self.by_likelihood,
                required={"stop" if name == "until" else name for name in self._overrides},
            )
            use = self._server.model.template_use(system or None)
            self._record["template"] = use and use.model_dump()
            ends_turns = chat or bool(end_mark(self._server.model.lm))
        if not self.by_likelihood:
            for kind, settings in self._generation.items():
                sent = as_sent(defaults | settings, kind, self._style, ends_turns)
                self._record["types"][kind]["generation"] = sent

    # Asking the model

    def _requests(self, instances: Sequence[Any]) -> dict[QuestionType, list[Request]]:
        """Make each question's request, by type. A likelihood task has an instance per choice."""
        assert self._server
        by_question: dict[str, dict[int, Any]] = defaultdict(dict)
        for instance in instances:  # lm-eval repeats some, to give each process equally many
            by_question[instance.doc["id"]][instance.idx] = instance
        start = "" if self.config.gen_prefix else self._server.model.reply_start
        requests = defaultdict(list)
        for key, own in by_question.items():
            question, first = self.questions[key], own[0]
            if self.by_likelihood:
                endings = [start + instance.args[1] for instance in own.values()]
                request = Request(question, first.args[0], {}, endings, origin=first)
            else:
                by_user = "max_gen_toks" in self._generation[question.type]
                request = Request(question, first.args[0], first.args[1], (), by_user, first)
            requests[question.type].append(request)
        return requests

    def _answer(self, instances: Sequence[Any]) -> list[Any]:
        """Answer lm-eval's requests, type by type, and return the results that it should log."""
        server = self._server
        assert server
        replies: dict[str, Reply | None] = {}
        for kind, requests in self._requests(instances).items():
            title = self.name if len(self.data.sets) == 1 else f"{self.name}, {kind.label}"
            with evaluator.errors_as_messages():
                answers = server.answer(requests, title)
            replies |= {r.question.id: reply for r, reply in zip(requests, answers, strict=True)}
            if server.used and not self.by_likelihood:
                self.config.generation_kwargs = dict(server.used)
                self._record["types"][kind]["generation"] = dict(server.used)
        self._record |= {"marked": True, "served_as": list(server.model.names.known)}
        if not self.by_likelihood:
            return [logged_text(replies[instance.doc["id"]]) for instance in instances]
        return [
            logged_likelihood(replies[i.doc["id"]], self.doc_to_choice(i.doc)[i.idx])
            for i in instances
        ]

    # After the model has answered

    def apply_filters(self) -> None:
        """Collect all the replies, grade the essays and score. Every metric depends on this."""
        if self._server and not self._record.get("marked"):
            raise evaluator.lm_eval_has_changed()
        own = defaultdict(list)
        for instance in self.instances:
            own[instance.doc["id"]].append(instance.resps[0])
        self._logged = self.evaluation.from_all_processes(own)
        found = {
            key: from_logged(self.questions[key], results, self.by_likelihood)
            for key, results in self._logged.items()
        }
        self.replies = {key: reply for key, reply in found.items() if reply}
        if self._server and self._server.failures:
            failures = self._server.failures
            self.say(Message("calls_failed", count=len(failures), cause=failures[-1].notice))
        self._grade()
        self._set_label(self.score())
        self._say_next_step()
        super().apply_filters()

    def process_results(self, doc: Document, results: Sequence[Any]) -> Mapping[str, Any]:
        if evaluator.only_predicts(self):
            return {"bypass": 0}
        doc.update(self._grade_column(doc["id"]))  # lm-eval logs the row after this call
        return self.metrics_for(doc)

    def results_of(self, key: str) -> list[Any]:
        """Return a question's results as any task would get them, without our marks."""
        return self._logged[key] if self.by_likelihood else [self.replies[key].text]

    @property
    def has_own_metrics(self) -> bool:
        """Whether the YAML scores the replies with a function of the user's."""
        return callable(self.config.process_results)

    @property
    def failed(self) -> int:
        """How many questions have no reply."""
        return len(self._logged) - len(self.replies)

    @property
    def ungraded(self) -> int:
        """How many essays and cases have a reply, and no grade that they need."""
        if self.has_own_metrics and not self.judge:
            return 0
        essays = [key for key in self.replies if self.questions[key].type in JUDGED_TYPES]
        return sum(isinstance(self.verdicts.get(key), Ungraded | None) for key in essays)

    def as_run(self) -> Run:
        """Read the replies and grades as `pediabench report` will read them from the files."""
        task, documents = self.config.task, {doc["id"]: doc for doc in self._documents}
        lines = [
            {"doc": documents[key] | self._grade_column(key), "filtered_resps": results}
            for key, results in self._logged.items()
        ]
        results = {
            "config": {"model": "unknown", **self.evaluation.config},
            "configs": {task: self.dump_config()},
            "n-samples": {},
            "samples": {task: lines},
        }
        return merge_runs(read_results(results)[0])

    def say(self, text: str) -> None:
        """Tell the user something, above lm-eval's table."""
        lines = (printable(line) for line in text.splitlines())
        print(f"{self.name}: " + "\n".join(lines), file=sys.stderr)

    def _grade(self) -> None:
        self.verdicts = {}
        if not (self.judge and self.options.judge):
            return
        if self.evaluation.is_first_process:
            answers = [(self.questions[key], reply) for key, reply in self.replies.items()]
            essays = [answer for answer in answers if answer[0].type in JUDGED_TYPES]
            self.verdicts, outcome = grading.grade(essays, self.options.judge)
            self.say(outcome)
        self.verdicts = self.evaluation.from_all_processes(self.verdicts)

    def _grade_column(self, key: str) -> Document:
        if key not in self.verdicts:
            return {}
        return {GRADE_COLUMN: grade_record(key, 0, self.replies[key], self.verdicts[key])}

    def _say_next_step(self) -> None:
        """Name the command that grades what is ungraded. Save the replies if lm-eval will not."""
        if not (self.ungraded and self.evaluation.is_first_process):
            return
        problem, source = f"{self.ungraded:,} answers are ungraded.", self.evaluation.output_folder
        if not self.evaluation.keeps_replies:
            try:
                source = grading.keep_replies(self.as_run(), self.config.task, self.evaluation)
            except PediaBenchError as error:
                self.say(f"{problem} Their replies could not be saved: {error}")
                return
        if source:
            command = grading.report_command(source, self.options, to_grade=True)
            self.say(f"{problem} The replies are kept. To grade them, run:\n  {command}")
        else:
            call = "pediabench_lm.write_report(results, out, judge=JudgeSettings(model, url))"
            self.say(f"{problem} To grade them, call:\n  {call}")

    def _set_label(self, caveats: Sequence[str | None]) -> None:
        """Name the task in lm-eval's table, with all that makes it less than the paper's score."""
        data = self.data
        size = sum(len(data.asked(k)) if data.group else data.sets[k].size for k in data.sets)
        count = len(self.questions)
        is_weighted = any(kind in WEIGHTED_TYPES for kind in data.sets)
        marks = [
            data.group and data.group.english,
            "options shuffled" if data.is_shuffled else None,
            _EDITION_MARKS.get(combine_versions([s.version for s in data.sets.values()]).edition),
            f"{self._style.name} prompt" if self._style.name != DEFAULT_STYLE else None,
            "with a description" if self.config.description else None,
            f"partial, {count} of {size}" if count < size else None,
            *caveats,
            UNWEIGHTED.source if is_weighted and not self.options.table else None,
        ]
        shown = "; ".join(filter(None, marks))
        self.config.task_alias = f"{self.name} ({shown})" if shown else str(self.name)
