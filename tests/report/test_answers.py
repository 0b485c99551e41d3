"""--no-question-text: every file that is written is searched for official text."""

import json
import re
from collections import defaultdict
from dataclasses import replace

import pytest

from pediabench_lm import InputError, api
from pediabench_lm.core.messages import verbatim
from pediabench_lm.core.records import Question, QuestionType, Reply, Ungraded
from pediabench_lm.core.text import nfkc
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.dataset.quotes import masked
from pediabench_lm.dataset.workbooks import data_version, load_questions
from pediabench_lm.runs.inputs import load_run
from tests.support.reports import sheet_records, workbook_text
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


def letters(text):
    return "".join(filter(str.isalnum, nfkc(text).casefold()))


def shared_replies(folder):
    """Each question's reply and thinking, as every file of a copy shows them."""
    shown = defaultdict(list)
    for line in (folder / "replies.jsonl").read_text("utf-8").splitlines():
        record = json.loads(line)
        shown[record["id"]] += [record["reply"], record.get("thinking", "")]
    page = (folder / "report.html").read_text("utf-8")
    for record in json.loads(re.search('id="answer-data">(.*?)</script>', page)[1]):
        shown[record["id"]] += [record.get(name, "") for name in ("reply", "thinkingEnd")]
    for key, record in sheet_records(folder / "report.xlsx", "Answers").items():
        shown[key] += [record[n] or "" for n in ("Reply", "Passage read", "End of the thinking")]
    return shown


def test_no_file_shows_a_candidate_however_short_or_loosely_copied(official, tmp_path):
    run = scripted_run(types=[QuestionType.PA], skill=1)
    replies = {}
    for number, (question, reply) in enumerate(run.answers()):
        near_copies = "\n".join(f"{answer}钠"[1:] for answer in question.pair_answers)
        forms = (reply.text, near_copies, json.dumps(question.pair_answers, ensure_ascii=False))
        replies[question.id] = Reply(forms[number % 3], "stop", thinking_of(forms[number % 2]))
    run = replace(run, replies=replies)
    api.write_report(run, tmp_path, question_text=False)
    shown = shared_replies(tmp_path)
    assert len(shown) == 283
    left = {re.sub(r"(?m)^\d\. |[▇\s]", "", text) for texts in shown.values() for text in texts}
    assert left == {""}
    assert load_run(tmp_path).replies == run.replies


def test_every_official_option_is_masked_however_it_is_written(official):
    data, leaks = data_version([QuestionType.MC]), []
    for question in load_questions(QuestionType.MC):
        option = min(question.options.values(), key=len)
        rewritten = " ".join(nfkc(option).swapcase()) if letters(option) else option
        shown = masked(f"§{option}§{rewritten}§", question, data)
        if letters(shown) or "+" in shown:
            leaks.append((question.id, shown))
    assert leaks == []


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("B", "B"),
        ("B. ＣＴ", "B. ▇▇"),
        ("选C：III期，不是肝。", "选C：▇▇▇▇，不是▇。"),
        ("D. （-）", "D. ▇▇▇"),
        ("因 hb 60 g/l, mcv 84 偏低", "因 ▇▇ ▇▇ ▇▇▇▇ ▇▇▇ ▇▇ 偏低"),
        ("1.面色苍白 2.食欲减退。", "1.▇▇▇▇ ▇▇▇▇▇▇。"),
        ("面色苍白，想到贫血。", "面色苍白，想到贫血。"),
    ],
)
def test_what_counts_as_a_quotation(reply, shown):
    options = {"A": "肝", "B": "CT", "C": "Ⅲ期", "D": "（-）"}
    text = "女婴面色苍白、食欲减退，Hb60g/L，MCV84fl。"
    question = Question("mc-0002", QuestionType.MC, None, text, "B", options)
    assert masked(reply, question, data_version([QuestionType.MC])) == shown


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
    for line in (tmp_path / "questions.jsonl").read_text("utf-8").splitlines():
        assert not letters("".join(json.loads(line).get("candidates", ())))
    again = load_run(tmp_path)
    assert (again.replies, again.questions) == (run.replies, run.questions)


@pytest.mark.parametrize("edit", ["reply", "hidden"])
def test_an_edit_of_masked_text_is_refused(tmp_path, edit):
    api.write_report(echoing_run(limit=2), tmp_path, question_text=False)
    path = tmp_path / "replies.jsonl"
    first, *rest = path.read_text("utf-8").splitlines()
    edited = json.loads(first)
    (edited if edit == "reply" else edited["quotes"])[edit] = "对"
    path.write_text("\n".join([json.dumps(edited), *rest]), "utf-8")
    with pytest.raises(InputError, match="line 1: its masked text was edited"):
        load_run(tmp_path)


def test_a_copy_opens_with_its_fields_in_another_order(tmp_path):
    run = echoing_run(limit=2)
    api.write_report(run, tmp_path, question_text=False)
    path = tmp_path / "replies.jsonl"
    lines = map(json.loads, path.read_text("utf-8").splitlines())
    path.write_text("".join(json.dumps(dict(reversed(line.items()))) + "\n" for line in lines))
    assert load_run(tmp_path).replies == run.replies


def test_a_runs_own_folder_says_that_it_keeps_the_replies(tmp_path):
    api.write_report(echoing_run(limit=2), tmp_path)
    before = (tmp_path / "replies.jsonl").read_bytes()
    card = api.write_report(tmp_path, tmp_path, question_text=False).card
    assert "replies_kept" in [warning.code for warning in card.warnings]
    assert (tmp_path / "replies.jsonl").read_bytes() == before
