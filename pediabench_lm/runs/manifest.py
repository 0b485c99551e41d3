"""run.json, which says where a run folder's replies and grades came from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from pediabench_lm.core.files import write_json
from pediabench_lm.core.formats import Document, Record, read_document
from pediabench_lm.core.provenance import ModelInfo, Provenance, Settings
from pediabench_lm.core.records import QuestionType
from pediabench_lm.dataset.prompts import PromptStyle
from pediabench_lm.runs.migrations import manifest_from_version_1, manifest_from_version_2
from pediabench_lm.runs.settings import STORED_SETTINGS, RunSettings
from pediabench_lm.scoring.run import Judge
from pediabench_lm.scoring.weights import ColumnMeaning

MANIFEST = "run.json"


class Size(Record):
    """How many questions a run asks. With neither figure, it asks all."""

    limit: int | None = None
    sample: int | None = None

    def holds(self, other: "Size") -> bool:
        """Whether its questions include all of the other's, so that a folder can grow to it."""
        if self.limit:
            return bool(other.limit and other.limit <= self.limit)
        if self.sample:
            return bool(other.sample and other.sample <= self.sample)
        return True


class JudgeRequest(Record):
    """The judge's options, without any key."""

    models: tuple[str, ...]
    url: str | None = None
    backend: str = "openai"
    fallback: str | None = None
    rubric: Mapping[str, str] = {}  # as a rubric's file has it
    max_tokens: int | None = None
    extra_body: Settings = Field(default={})
    dtype: str | None = None


class ReportOptions(Record):
    """The options of `pediabench run` that are for its report."""

    question_text: bool = True
    extract_with_judge: bool = False


class RunRequest(Size):
    """What a run was asked to do, beyond its provenance. The two are enough to repeat it."""

    model_config = ConfigDict(extra="allow")  # a stored setting needs no field here

    model: ModelInfo  # as it was given, before loading filled in the defaults
    reasoning: bool = False
    chat_template: bool | None = None  # None left it to the model
    gen_kwargs: Settings = Field(default={})
    prompts: PromptStyle | None = None  # a user's own were not stored until format version 3
    system_instruction: str | None = None  # nor was this
    judge: JudgeRequest | None = None  # the last that was named
    report: ReportOptions | None = None  # the last that were given
    generation: Mapping[QuestionType, Settings] = {}  # only if a server took other settings
    grown_from: tuple[Size, ...] = ()  # the smaller sizes that the folder had, in order

    @property
    def settings(self) -> dict[str, Any]:
        """The stored settings. One that is newer than the folder has its default."""
        return {name: getattr(self, name, getattr(RunSettings, name)) for name in STORED_SETTINGS}

    @property
    def size(self) -> Size:
        return Size(limit=self.limit, sample=self.sample)


class Manifest(Document):
    """The content of run.json."""

    migrations = (manifest_from_version_1, manifest_from_version_2)

    provenance: Provenance  # it names the judge whose grades are scored
    judge_origin: str | None = None
    judges: tuple[Judge, ...] = ()  # all who have graded; grades name them by their places
    request: RunRequest | None = None  # None in a folder that a report wrote
    has_table: bool = False
    column_meaning: ColumnMeaning | None = None


def is_run_folder(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_manifest(folder: Path) -> Manifest:
    return read_document(Manifest, folder / MANIFEST)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(folder / MANIFEST, manifest.model_dump(mode="json"))


def store_judge(folder: Path, judge: JudgeRequest) -> None:
    """Keep the judge with a run's own settings. A copy has none, since it may be shared."""
    manifest = read_manifest(folder) if is_run_folder(folder) else None
    if manifest and manifest.request and manifest.request.judge != judge:
        request = manifest.request.model_copy(update={"judge": judge})
        write_manifest(folder, manifest.model_copy(update={"request": request}))
