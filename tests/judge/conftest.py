import pytest


@pytest.fixture
def short_rubric(tmp_path):
    """A real model on a CPU takes seconds over the built-in criteria."""
    path = tmp_path / "short.yaml"
    path.write_text("es: Grade from 0 to 5.\nca: Grade from 0 to 10.\n")
    return path
