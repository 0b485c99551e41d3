import dataclasses
import re

import pytest
import typer
from typer.testing import CliRunner

from pediabench_lm.cli.settings import with_judge_options
from pediabench_lm.core.errors import InputError
from pediabench_lm.judge.settings import JudgeSettings

URL = "http://127.0.0.1:8000/v1"


def invoke(*arguments):
    received = []
    app = typer.Typer(rich_markup_mode=None)

    @app.command()
    @with_judge_options
    def command(size: int = 1, *, judge: "JudgeSettings | None"):
        received.extend([size, judge])

    return received, CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_no_judge_is_none():
    assert invoke("--size", "2")[0] == [2, None]


def test_the_options_become_settings():
    words = f"--judge-model a --judge-model b --judge-url {URL} --judge-retries 0".split()
    [_, judge], _ = invoke(*words, "--judge-extra-body", '{"seed": 1}')
    assert judge == JudgeSettings(("a", "b"), URL, retries=0, extra_body={"seed": 1})


def test_every_setting_has_an_option_whose_help_gives_its_default():
    entries = re.split(r"\n  --judge-", invoke("--help")[1])[1:]
    helps = {entry.split()[0].replace("-", "_"): " ".join(entry.split()) for entry in entries}
    for field in dataclasses.fields(JudgeSettings):
        text = helps[field.name.replace("models", "model")]
        if type(field.default) is int:
            assert f"{field.default} by default" in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--judge-url", URL], "--judge-url needs a judge"),
        (["--judge-model", "m", "--judge-extra-body", "{seed}"], "--judge-extra-body"),
        (["--judge-model", "m", "--judge-rubric", "absent.yaml"], "absent.yaml does not exist"),
    ],
)
def test_a_fault_shows_before_the_command_starts(arguments, words):
    with pytest.raises(InputError, match=words):
        invoke(*arguments)
