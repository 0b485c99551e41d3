"""--no-question-text: every file that is written is searched for official text."""

import json
import re
from dataclasses import replace

import pytest

from pediabench_lm import InputError, api
from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import QuestionType, Reply, Ungraded
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.runs.inputs import load_run
from tests.support.reports import workbook_text
from tests.support.runs import scripted_run


def chinese(text):
    return "".join(re.findall("[一-鿿▇]", text))


def passages(text, size=8):
    return {text[at : at + size] for at in range(len(text) - size + 1)}


def parts_of(question):
    return question.text, question.answer, *question.options.values(), *question.candidates


def quoted_in(folder, questions):
    """By file, a passage of 8 Chinese characters that is also in one of the questions."""
    official = set().union(*(passages(chinese(part)) for q in questions for part in parts_of(q)))
    texts = {
        path.name: workbook_text(path) if path.suffix == ".xlsx" else path.read_text("utf-8")
        for path in folder.rglob("*")
        if path.is_file()
    }
    assert len(texts) >= 7
    found = {name: passages(chinese(text)) & official for name, text in texts.items()}
    return {name: min(shared) for name, shared in found.items() if shared}


def echoing_run(limit=6):
    """Replies, thinking and a judge's errors all quote the questions, with other spacing."""
    run = scripted_run(graded=True, limit=limit)
    replies, verdicts = {}, dict(run.verdicts)
    for question, reply in run.answers():
        echo = " ".join("，".join(parts_of(question)))
        replies[question.id] = Reply(f"{reply.text}\n▇{echo}", "stop", thinking_of(echo))
    for question, _ in run.answers(QuestionType.ES)[:2]:
        verdicts[question.id] = Ungraded(verbatim(f"j: the server failed ({question.answer})"))
    return replace(run, replies=replies, verdicts=verdicts)


def test_no_file_quotes_a_question_and_the_copy_opens_whole(official, tmp_path):
    run = echoing_run()
    api.write_report(run, tmp_path / "whole")
    leaking = quoted_in(tmp_path / "whole", run.questions.values())
    assert set(leaking) == {"report.html", "report.xlsx", "replies.jsonl", "grades.jsonl"}

    shared = api.write_report(run, tmp_path / "shared", question_text=False)
    assert quoted_in(shared.folder, run.questions.values()) == {}
    again = load_run(shared.folder)
    assert again.replies == run.replies
    assert all(
        r.thinking.read() == run.replies[k].thinking.read() for k, r in again.replies.items()
    )
    assert api.score(again).card.types == shared.card.types


def test_the_authors_sample(official, sample_folder, tmp_path):
    shared = api.write_report(sample_folder / "sample.xlsx", tmp_path, question_text=False)
    run = shared.scored.run
    unlinked = {q.type for q in run.questions.values() if q.has_own_key}
    quotable = [*run.questions.values(), *(q for kind in unlinked for q in load_questions(kind))]
    quotable = [question for question in quotable if not question.has_own_key]
    # A reply to one question may share a common phrase with another, which is no quotation.
    longer = set().union(*(passages(chinese(part), 16) for q in quotable for part in parts_of(q)))
    for path in tmp_path.iterdir():
        text = workbook_text(path) if path.suffix == ".xlsx" else path.read_text("utf-8")
        assert not passages(chinese(text), 16) & longer, path.name
    again = load_run(tmp_path)
    assert (again.replies, again.questions) == (run.replies, run.questions)


def test_an_edit_of_masked_text_is_refused(tmp_path):
    api.write_report(echoing_run(limit=2), tmp_path, question_text=False)
    path = tmp_path / "replies.jsonl"
    first, *rest = path.read_text("utf-8").splitlines()
    edited = json.loads(first) | {"reply": "对"}
    path.write_text("\n".join([json.dumps(edited), *rest]), "utf-8")
    with pytest.raises(InputError, match="line 1: its masked text was edited"):
        load_run(tmp_path)


def test_a_runs_own_folder_says_that_it_keeps_the_replies(tmp_path):
    api.write_report(echoing_run(limit=2), tmp_path)
    before = (tmp_path / "replies.jsonl").read_bytes()
    card = api.write_report(tmp_path, tmp_path, question_text=False).card
    assert "replies_kept" in [warning.code for warning in card.warnings]
    assert (tmp_path / "replies.jsonl").read_bytes() == before
