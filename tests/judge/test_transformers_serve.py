"""A real OpenAI-compatible server. Its small model proves the plumbing, never quality."""

import sys
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.judge.grading import check_judge, grade_answers
from pediabench_lm.judge.settings import JudgeSettings
from tests.support.chat_server import unused_url
from tests.support.judges import case
from tests.support.programs import serving


@pytest.fixture
def served(small_model, tmp_path):
    pytest.importorskip("fastapi", reason="install transformers[serving] to test a real server")
    url = unused_url()
    address = urlsplit(url)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", small_model]
    command += ["--host", address.hostname, "--port", str(address.port), "--dtype", "float32"]
    with serving(command, url.replace("/v1", "/health"), tmp_path / "serve.log"):
        yield url


def test_a_model_that_cannot_follow_the_format_gives_no_grade(served, small_model, short_rubric):
    settings = JudgeSettings(small_model, served, rubric=short_rubric, retries=0, max_tokens=12)
    check_judge(settings)
    grading = grade_answers([case(1)], settings)
    assert "cut off" in grading.verdicts["ca-0001"].reason
    assert (grading.calls, grading.output_tokens, grading.stopped) == (1, 12, None)
    with pytest.raises(PediaBenchError, match="does not know this model"):
        check_judge(replace(settings, models=("another",)))
