"""What all our tasks do in an evaluation: ask, collect the replies and have the essays graded."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from lm_eval.api.utils import maybe_delimit

from pediabench_lm.core.messages import Message
from pediabench_lm.core.provenance import instruction_fingerprint
from pediabench_lm.core.records import (
    JUDGED_TYPES,
    WEIGHTED_TYPES,
    Question,
    QuestionType,
    Reply,
    Ungraded,
    combine_versions,
)
from pediabench_lm.core.text import printable
from pediabench_lm.dataset.fewshot import DEFAULT_SEED
from pediabench_lm.dataset.prompts import DEFAULT_STYLE
from pediabench_lm.harness import evaluator, grading, next_step
from pediabench_lm.harness.configured import ConfiguredTask
from pediabench_lm.harness.questions import (
    Document,
)
from pediabench_lm.harness.serving import Server, logged_likelihood, logged_text
from pediabench_lm.judge.saved_check import with_saved_check
from pediabench_lm.models.backend import FIRST_LIMIT_TO_THINK, Request
from pediabench_lm.models.lm_eval_adapter import end_mark
from pediabench_lm.runs.lm_eval_output import read_results
from pediabench_lm.runs.lm_eval_records import (
    GRADE_COLUMN,
    from_logged,
    judge_record,
)
from pediabench_lm.runs.logs import grade_record
from pediabench_lm.runs.merge import merge_runs
from pediabench_lm.runs.plan import as_sent, request_fields
from pediabench_lm.scoring.run import Run, Verdicts
from pediabench_lm.scoring.sampling import limited
from pediabench_lm.scoring.weights import UNWEIGHTED, table_weighting

_EDITION_MARKS = {"demo": "DEMO, not PediaBench scores", "modified": "NOT the official data"}


class AskingTask(ConfiguredTask):
    """Asks some question types as `pediabench run` would. A subclass adds the metrics.

    lm-eval calls `build_all_requests`, then the model, `apply_filters` and `process_results`.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__(config)
        self._places: list[int] | None = None  # of the documents to ask, while requests are built
        self._server: Server | None = None
        self.evaluation = evaluator.Evaluation()

        # These are filled as the evaluation goes on, and hold the questions of all processes.
        self.questions: dict[str, Question] = {}
        self.replies: dict[str, Reply] = {}  # none for a failed call
        self.verdicts: Verdicts = {}
        self.judge_failed = False  # its check, so its grades give no score
        self._logged: dict[str, list[Any]] = {}  # each question's results, as lm-eval has them

    def score(self) -> list[str | None]:
        """Work on all the replies, before `process_results`. Return the caveats for the table."""
        raise NotImplementedError

    def metrics_for(self, doc: Document) -> Mapping[str, Any]:
        """Return one question's part of each metric."""
        raise NotImplementedError

    # Making the requests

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
        self._record["system_instruction"] = instruction_fingerprint(system)
        defaults, ends_turns = {}, chat
        if self.evaluation.lm is None:  # another program will send the requests, each only once
            defaults = {"max_gen_toks": FIRST_LIMIT_TO_THINK} if chat else {}
        else:
            self._server = Server(
                self.evaluation.lm,
                self._arguments,
                chat=chat,
                by_likelihood=self.by_likelihood,
                required=request_fields(self._overrides),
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
        warnings = self.as_run().provenance.judge_warnings if self.verdicts else []
        self.judge_failed = bool(warnings)
        self.say("\n".join(warnings))
        self._set_label([*self.score(), "the judge failed its check" if warnings else None])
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
        return with_saved_check(merge_runs(read_results(results)[0]))

    def say(self, text: str, speaker: str | None = None) -> None:
        """Tell the user something, above lm-eval's table."""
        if text:
            lines = "\n".join(map(printable, text.splitlines()))
            print(f"{speaker or self.name}: {lines}", file=sys.stderr)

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
        """Save ungraded replies if lm-eval will not. Our last task names the report's command."""
        evaluation = self.evaluation
        if not evaluation.is_first_process:
            return
        if self.ungraded and not evaluation.keeps_replies:
            self.say(
                next_step.keep_replies(self.as_run(), self.config.task, evaluation, self.options)
            )
        ours = [task for task in evaluation.tasks if isinstance(task, AskingTask)]
        if evaluation.keeps_replies and self is (ours or [self])[-1]:
            ungraded = sum(task.ungraded for task in ours)
            say = partial(self.say, speaker="PediaBench")
            next_step.announce(evaluation, self.options, ungraded, say)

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
