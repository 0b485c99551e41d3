"""Validating stored records and their format version."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from pediabench_lm.errors import InputError
from pediabench_lm.files import read_json
from pediabench_lm.text import excerpt

FORMAT_VERSION = 1


class Record(BaseModel):
    """An immutable record that is written to a file or read from one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


class Document(Record):
    """The record at the top of a stored file."""

    format_version: int = FORMAT_VERSION


RecordT = TypeVar("RecordT", bound=BaseModel)
DocumentT = TypeVar("DocumentT", bound=Document)


def validate(record_type: type[RecordT], value: object, where: str) -> RecordT:
    """Check a parsed value. `where` names the file and line in errors."""
    try:
        return record_type.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = excerpt(".".join(map(str, first["loc"])), 80) or "the top level"
        raise InputError(
            f"{where}: {place}: {first['msg']}. Correct that value, or make the file again."
        ) from None


def check_format_version(value: object, path: Path) -> None:
    version = value.get("format_version") if isinstance(value, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} has no format_version. Give a file that pediabench wrote.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade pediabench-lm."
        )


def read_document(document_type: type[DocumentT], path: Path) -> DocumentT:
    value = read_json(path)
    check_format_version(value, path)
    return validate(document_type, value, str(path))
