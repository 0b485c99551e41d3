"""The site's folder. A rebuild replaces the files of an earlier build, and nothing else."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import Field

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import check_not_a_file, utf8
from pediabench_lm.core.formats import Document, read_document
from pediabench_lm.core.outputs import recorded_files, write_output
from pediabench_lm.core.text import list_some
from pediabench_lm.leaderboard.submission import is_submission

_OUTPUT = "site"
_LISTING = ".pediabench-site.json"  # names without hashes, as releases up to 0.2.0 wrote
INDEX, SCORES_CSV, SCORES_JSON = "index.html", "leaderboard.csv", "leaderboard.json"
TABLE, MODELS = "difficulty.json", "models"


class _Listing(Document):
    # The pattern keeps an edited listing from pointing outside the folder.
    files: tuple[Annotated[str, Field(pattern=rf"^({MODELS}/)?[a-z0-9-]+\.(html|csv|json)$")], ...]


def is_site(folder: Path) -> bool:
    """Whether a leaderboard was built in this folder."""
    is_built = os.path.lexists(folder / _LISTING) or bool(recorded_files(folder, _OUTPUT))
    return is_built and not is_submission(folder)


def check_site_folder(
    folder: Path, names: Iterable[str] = (INDEX, SCORES_CSV, SCORES_JSON)
) -> None:
    """Refuse to replace files that no earlier build wrote."""
    check_not_a_file(folder)
    if is_submission(folder):
        raise InputError(f"{folder} is a submission. Give a new folder for `out`.")
    ours = {*recorded_files(folder, _OUTPUT), *_listed(folder)}
    theirs = [name for name in names if name not in ours and os.path.lexists(folder / name)]
    if theirs:
        raise InputError(
            f"{folder} holds {list_some(theirs)}, which no leaderboard build wrote. Move that "
            "away, or give a new folder for `out`."
        )


def replace_site(folder: Path, files: Mapping[str, str]) -> None:
    """Write these files, and remove the others that an earlier build wrote."""
    check_site_folder(folder, files)
    write_output(
        folder, _OUTPUT, {name: utf8(text) for name, text in files.items()}, _listed(folder)
    )


def _listed(folder: Path) -> list[str]:
    """The files of a site that a release up to 0.2.0 built."""
    if not os.path.lexists(folder / _LISTING):
        return []
    return [_LISTING, *read_document(_Listing, folder / _LISTING).files]
