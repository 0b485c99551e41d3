"""Verdicts with key points, and a judge's saved check, in submissions."""

from dataclasses import replace

import pytest

from pediabench_lm.core.provenance import ProbeResult
from pediabench_lm.core.records import JUDGED_TYPES, JudgeIdentity, Verdict
from pediabench_lm.dataset.key_points import key_points
from pediabench_lm.judge.saved_check import save_check
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.leaderboard.site import write_site
from pediabench_lm.leaderboard.verification import SubmissionError, verify_submission
from pediabench_lm.scoring.rules import answer_in
from pediabench_lm.scoring.run import Judge
from tests.support.submissions import contents_of, edit, graded_board, graded_run, line

JUDGE = Judge(JudgeIdentity("hf", ("/home/me/judge",), rubric="points"), "private-origin")


def all_covered(question, reply):
    if not answer_in(reply):
        return Verdict(0, "rule")
    marks, harmful = ("covered",) * len(key_points(question.answer)), question.id == "es-0003"
    score = 2 if harmful else question.type.max_points
    return Verdict(score, "/home/me/judge", question.answer, marks=marks, harmful=harmful)


def test_marks_and_the_check_are_packed_shown_and_verified(official, tmp_path):
    run, folder = graded_run(), tmp_path / "entry"
    verdicts = {q.id: all_covered(q, reply) for q, reply in run.answers(*JUDGED_TYPES)}
    save_check(JUDGE, ProbeResult(questions=20, values={"ordering": 1}))
    pack_run(run.with_verdicts(JUDGE, verdicts), "marked", folder)
    save_check(JUDGE, ProbeResult(questions=20, values={"ordering": 0.5}))
    failed = pack_run(run.with_verdicts(JUDGE, verdicts), "failed", tmp_path / "failed")
    assert failed.submission.total is None and "failed judge-check" in failed.warnings[0]

    contents = contents_of(folder)
    public = str([contents.manifest, [answer.get("verdict") for answer in contents.answers]])
    assert not any(key_points(v.reason)[0] in public for v in verdicts.values() if v.marks)
    assert not any(words in public for words in ("private-origin", "/home/me"))
    board = graded_board(folder)
    [entry] = board.entries
    for key in ("es-0002", "es-0003"):
        assert entry.scored.run.verdicts[key] == replace(verdicts[key], judge="judge", reason="")
    page = write_site(board, tmp_path / "site").parent / f"models/{entry.id}.html"
    assert "maintainer ran this check" in page.read_text(encoding="utf-8")

    def change(manifest, answers):
        manifest["judge_check"]["judge"]["rubric"] = "v1"
        line(answers, "es-0002")["verdict"]["marks"].append("covered")
        line(answers, "es-0003")["verdict"]["harmful"] = False
        del line(answers, "es-0004")["verdict"]["harmful"]

    with pytest.raises(SubmissionError) as caught:
        verify_submission(edit(folder, change, forge=True))
    faults = [f for f in caught.value.faults if not f.startswith("types.es.harmful")]  # effects
    expected = ["key points, where", "its marks give 5", "come together", "of another judge"]
    assert len(faults) == len(expected)
    assert all(words in fault for words, fault in zip(expected, faults, strict=True))
