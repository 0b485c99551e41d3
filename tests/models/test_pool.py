from types import SimpleNamespace

import pytest

from pediabench_lm.models import pool


@pytest.mark.parametrize(("job_seconds", "gap"), [(60, 0.005), (0.004, 0.0008)])
def test_jobs_that_end_together_start_again_one_by_one(job_seconds, gap, monkeypatch):
    pauses, now = [], 100
    monkeypatch.setattr(
        pool, "time", SimpleNamespace(perf_counter=lambda: now, sleep=pauses.append)
    )
    spacing = pool._Spacing(workers=4)
    for _ in range(3):
        spacing.wait(job_seconds)
    now += 1  # a job that ends alone does not wait
    spacing.wait(job_seconds)
    assert pauses == pytest.approx([gap, 2 * gap])
