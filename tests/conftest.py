import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# A job started in the background inherits an ignored Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


def outside_path(variable, holds):
    """A path that the environment names, for material that may not be redistributed."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {holds}")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def official_folder():
    return outside_path("PEDIABENCH_TEST_WORKBOOKS", "the folder of official workbooks")


@pytest.fixture(scope="session")
def sample_folder():
    return outside_path(
        "PEDIABENCH_TEST_SAMPLE", "the folder with the authors' sample.xlsx and its labels"
    )


@pytest.fixture(scope="session")
def real_replies_file():
    return outside_path("PEDIABENCH_TEST_REPLIES", "a JSONL file of labelled real replies")


@pytest.fixture(scope="session")
def matrix_file():
    return outside_path("PEDIABENCH_TEST_MATRIX", "a CSV file of real models' right answers")


@pytest.fixture(scope="session")
def grade_pairs_file():
    return outside_path("PEDIABENCH_TEST_GRADES", "a CSV file of people's and a judge's grades")


@pytest.fixture(scope="session")
def small_model():
    """The name of a real model that runs on a CPU."""
    pytest.importorskip("torch", reason="install the hf extra to test local models")
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """Every test starts on the demo set, with an empty cache and no keys."""
    monkeypatch.setenv("PEDIABENCH_DATA", "demo")
    monkeypatch.setenv("PEDIABENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
    for name in ("PEDIABENCH_MIRROR", "PEDIABENCH_JUDGE_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("pediabench_lm.models.providers.FIRST_PAUSE", 0.0005)


@pytest.fixture
def official(official_folder, monkeypatch):
    """Switch a test to the official workbooks."""
    monkeypatch.setenv("PEDIABENCH_DATA", str(official_folder))
    return official_folder


@pytest.fixture
def quick_lm_eval(monkeypatch):
    """lm-eval takes seconds to list the machine's packages, for a field that nothing reads."""
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)


SLOW_FIXTURES = {
    "official_folder",
    "small_model",
    "matrix_file",
    "grade_pairs_file",
    "quick_lm_eval",
    "chromium",
}


def pytest_collection_modifyitems(items):
    """A test is slow if it needs a real model, lm-eval, a browser or the official data."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or hasattr(item.module, "torch"):
            item.add_marker(pytest.mark.slow)
