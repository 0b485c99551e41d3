"""The flag that stands for each Python argument that the library's messages name."""

_JUDGE_FIELDS = (
    *("backend", "concurrency", "device", "dtype", "extra_body", "fallback"),
    *("max_tokens", "retries", "rubric", "timeout", "trust_remote_code", "url"),
)
_AS_LM_EVAL_SPELLS_THEM = (
    *("batch_size", "device", "gen_kwargs", "limit", "model", "model_args"),
    *("num_fewshot", "seed", "system_instruction", "tasks"),
)

FLAGS = {
    **{name: f"--{name}" for name in _AS_LM_EVAL_SPELLS_THEM},
    **{f"JudgeSettings.{name}": f"--judge-{name.replace('_', '-')}" for name in _JUDGE_FIELDS},
    "JudgeSettings.models": "--judge-model",
    "answers": "--answers",
    "apply_chat_template": "--apply_chat_template",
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
    "prompt_style": "--prompt-style",
    "question_text=False": "--no-question-text",
    "reasoning=True": "--reasoning",
    "reference": "--reference",
    "review": "--review",
    "repeats": "--repeats",
    "repository": "--repository",
    "sample": "--sample",
    "shard": "--shard",
    "size": "--size",
    "table": "--difficulty",
    "tuned=False": "--stock",
    "tuned=True": "--tuned",
}
