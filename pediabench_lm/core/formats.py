"""Validating stored records, and bringing older format versions up to date."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    WrapValidator,
    model_validator,
)

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import read_json
from pediabench_lm.core.messages import Message
from pediabench_lm.core.records import Group, group_called
from pediabench_lm.core.text import excerpt

RecordT = TypeVar("RecordT", bound=BaseModel)
DocumentT = TypeVar("DocumentT", bound="Document")

Json = dict[str, Any]
# Text that is stored in English. Until then it may be a Message, which has its Chinese too.
EnglishText = Annotated[
    str, WrapValidator(lambda text, check: text if isinstance(text, Message) else check(text))
]
# A group in a file that may be about a user's own questions.
AnyGroup = Annotated[
    Group, BeforeValidator(lambda name: group_called(name) if type(name) is str and name else name)
]


class Record(BaseModel):
    """An immutable record that is written to a file or read from one."""

    # Schemas are built on first use, since a command needs few of them.
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, protected_namespaces=(), defer_build=True
    )


class Document(Record):
    """The record at the top of a stored file. Each format counts its own versions.

    To change a format, add a function to `migrations` that turns the last version into the new.
    """

    migrations: ClassVar[tuple[Callable[[Json], Json], ...]] = ()
    format_version: int = 1

    @classmethod
    def latest_version(cls) -> int:
        return len(cls.migrations) + 1

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        version = value.get("format_version", cls.latest_version())
        if type(version) is not int or not 1 <= version <= cls.latest_version():
            raise ValueError("this release cannot read its format_version")
        for migrate in cls.migrations[version - 1 :]:
            try:
                value = migrate(value)
            except (AttributeError, LookupError, TypeError):
                raise ValueError(f"it does not have the form of version {version}") from None
        return value | {"format_version": cls.latest_version()}


def validate(record_type: type[RecordT], value: object, where: str) -> RecordT:
    """Make a record from a parsed value. `where` names the file and line in errors."""
    try:
        return record_type.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = excerpt(".".join(map(str, first["loc"])), 80) or "the top level"
        # pydantic's own words for this would name one of our classes.
        is_no_mapping = first["type"] in ("model_type", "dataclass_type")
        problem = "it should hold names and their values" if is_no_mapping else first["msg"]
        raise InputError(
            f"{where}: {place}: {problem}. Correct that value, or make the file again."
        ) from None


def check_format_version(value: object, path: Path, latest: int) -> None:
    """Refuse a file that has no format version, or one of a later release."""
    version = value.get("format_version") if isinstance(value, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} has no format_version. Give a file that pediabench wrote.")
    if version > latest:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to {latest}. "
            "Upgrade pediabench-lm."
        )


def read_document(document_type: type[DocumentT], path: Path) -> DocumentT:
    """Read a JSON file, migrate it to the latest version and validate it."""
    value = read_json(path)
    check_format_version(value, path, document_type.latest_version())
    return validate(document_type, value, str(path))
