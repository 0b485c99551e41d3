import pytest

from pediabench_lm.dataset.workbooks import load_questions
from scripts.measure_extraction import labelled_rows


@pytest.fixture(params=["demo", pytest.param("official", marks=pytest.mark.slow)])
def questions(request):
    """The loader of each data set in turn."""
    if request.param == "official":
        request.getfixturevalue("official")
    return load_questions


@pytest.fixture(scope="session")
def real_replies(real_replies_file):
    """Every labelled reply in the files of real replies: MC and ToF."""
    names = (real_replies_file.name, "unlabelled.jsonl", "true-false.jsonl")
    return [row for name in names for row in labelled_rows(real_replies_file.with_name(name))]


@pytest.fixture(scope="session")
def tuning_replies(real_replies):
    """For tests that show a reply when they fail, so that those set aside stay unseen."""
    return [row for row in real_replies if row["part"] == "tuning"]
