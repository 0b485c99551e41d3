"""The flag that stands for each Python argument that the library's errors name."""

import re

from pediabench_lm.cli.settings import JUDGE_OPTIONS, RUN_OPTIONS

FLAGS = {
    **{name: option.flags[0].partition("/")[0] for name, option in RUN_OPTIONS.items()},
    **{f"JudgeSettings.{name}": option.flags[0] for name, option in JUDGE_OPTIONS.items()},
    "answers": "--answers",
    "apply_chat_template=False": "--no_chat_template",
    "apply_chat_template=True": "--apply_chat_template",
    "calibrate=True": "--calibrate",
    "count": "--questions",
    "difficulty": "--difficulty",
    'difficulty="none"': "--difficulty none",
    "difficulty_column": "--difficulty-column",
    'difficulty_column="dc"': "--difficulty-column dc",
    'difficulty_column="pass-rate"': "--difficulty-column pass-rate",
    "exclude": "--exclude",
    "extract_with_judge=True": "--extract-with-judge",
    "judge": "--judge-model",
    "link": "--link",
    "name": "--name",
    "objective_only=True": "--objective-only",
    "organisation": "--organisation",
    "out": "--out",
    "processes=1": "--processes 1",
    "question_text=False": "--no-question-text",
    "reasoning=True": "--reasoning",
    "reference": "--reference",
    "review": "--review",
    "repeats": "--repeats",
    "repository": "--repository",
    "size": "--size",
    "table": "--difficulty",
    "tuned=False": "--stock",
    "tuned=True": "--tuned",
}


def with_flags(error: str) -> str:
    """Replace each Python argument in backticks by its flag."""
    return re.sub(r"`([^`\s]+)`", lambda name: FLAGS.get(name[1], name[0]), error)
