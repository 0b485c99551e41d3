"""The list of features, and the one way in which the main line finds their code.

A feature is a folder. It takes part by having any of these modules:

command          `add_commands(app, data_app)` registers its commands.
run_reader       `read_sheet(path)` reads a user's file as a run. Or `packed_folder(path)` finds a
                 folder in the feature's own format, and `read_packed(folder)` reads it.
question_reader  `read_questions(path)` reads a user's file of their own questions.
evidence         `EVIDENCE` is the class of what it keeps in a run folder.
figures          `add_figures(card, run)` adds its field to a scorecard.
report_tables    Its `@table`s, and the optional functions that report/tables.py names.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

FEATURES = ("review", "robustness", "sheets", "comparison", "leaderboard", "overlap")

_PACKAGE = Path(__file__).parents[1]


@cache
def feature_modules(module: str) -> tuple[ModuleType, ...]:
    """Import the module of this name from each feature that has one."""
    features = [name for name in FEATURES if (_PACKAGE / name / f"{module}.py").is_file()]
    return tuple(import_module(f"{_PACKAGE.name}.{feature}.{module}") for feature in features)


def provided(module: str, name: str) -> list[Any]:
    """Collect the attribute `name` from each feature whose `module` defines it."""
    return [getattr(found, name) for found in feature_modules(module) if hasattr(found, name)]
