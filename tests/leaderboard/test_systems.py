import pytest

from pediabench_lm.core.provenance import FUNCTION, ModelInfo
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType
from pediabench_lm.core.redaction import REDACTED
from pediabench_lm.leaderboard.systems import system_of
from tests.support.reports import with_provenance
from tests.support.runs import scripted_run
from tests.support.submissions import asked_with


def described(run, types=tuple(QuestionType)):
    system = system_of(run.provenance, types)
    return ", ".join(system.departures), ", ".join(system.choices)


@pytest.mark.parametrize(
    ("change", "departures", "choices"),
    [
        ({}, "", ""),
        ({"generation": {"temperature": 0.7, "top_p": 0.9}}, "", "temperature 0.7, top_p 0.9"),
        ({"generation": {"temperature": None}}, "", "the server's own temperature"),
        ({"generation": {"enable_thinking": True}}, "", "thinking"),
        ({"generation": {"max_gen_toks": 2048}}, "", "at most 2,048 tokens"),
        ({"chat_template": False, "generation": {"max_gen_toks": 32}}, "", "no chat template"),
        ({"system_instruction": "abc"}, "system message", ""),
        ({"num_fewshot": 5, "fewshot_seed": 1}, "5-shot", ""),
        ({"prompt_style": "cot"}, "cot prompt", ""),
        ({"prompt_style": "custom"}, "own prompt", ""),
        ({"prompt": "another"}, "another release's prompt", ""),
        ({"task_version": "1.0"}, "another release's prompt", ""),
        ({"mixed": ("sampling",)}, "unrecorded or mixed settings", ""),
        ({"generation": {"documents": REDACTED}}, "unrecorded or mixed settings", ""),
    ],
)
def test_what_is_standard_and_what_is_shown(change, departures, choices):
    assert described(asked_with(scripted_run(limit=1), **change)) == (departures, choices)


def test_a_function_and_a_sheet_are_not_standard():
    run = scripted_run(limit=1)
    function = with_provenance(run, model=ModelInfo(name="rag", backend=FUNCTION))
    assert described(function) == ("Python function", "")
    assert described(with_provenance(run, setups={})) == ("a sheet with no settings", "")


def test_an_essay_prompt_counts_in_the_full_track_alone():
    run = asked_with(scripted_run(limit=1), [QuestionType.ES], prompt_style="custom")
    assert described(run) == ("own prompt (ES)", "")
    assert described(run, OBJECTIVE_TYPES) == ("", "")
