import errno
import json
import re
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import PediaBenchError
from pediabench_lm.core.messages import Message, verbatim
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType, Reply, Ungraded
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.core.xlsx import read_sheets
from pediabench_lm.core.xlsx_writer import CUT_MARK
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.report.outputs import write_outputs
from pediabench_lm.report.text import render_terminal
from pediabench_lm.report.wording import CAVEAT_LABELS
from pediabench_lm.scoring.rules import SCORING_VERSION
from pediabench_lm.scoring.scorecard import Scorecard
from tests.support.reports import (
    SHOWN_REPLIES,
    essay_ids,
    hostile_run,
    jury_run,
    sheet_cells,
    sheet_records,
    sheet_values,
    with_provenance,
    workbook_text,
)
from tests.support.runs import scripted_run
from tests.support.sheets import save_csv


def written(scored, folder, **options):
    """Each output's text by suffix, without whitespace, backslashes or HTML's apostrophes."""
    texts = {"terminal": render_terminal(scored.card, verbose=True)}
    for path in write_outputs(scored, folder, **options):
        is_workbook = path.suffix == ".xlsx"
        texts[path.suffix] = workbook_text(path) if is_workbook else path.read_text("utf-8")
    return {name: squeezed(text.replace("\\n", "")) for name, text in texts.items()}


def squeezed(text):
    text = re.sub("</?code>", "", text)
    return "".join(text.replace("&#39;", "'").replace("\\", "").split())


def test_report_json_is_the_scorecard(tmp_path):
    scored = pb.score(jury_run())
    paths = write_outputs(scored, tmp_path / "新 报告")
    assert [path.suffix for path in paths] == [".json", ".md", ".xlsx", ".html"]
    assert Scorecard.model_validate_json(paths[0].read_bytes()) == scored.card
    assert json.loads(paths[0].read_bytes())["format_version"] == Scorecard.latest_version()


@pytest.mark.parametrize("edition", ["demo", "modified"])
def test_every_caveat_is_in_every_output(tmp_path, edition):
    run = scripted_run(limit=20)
    constant = {key: Reply("A" if key.startswith("mc") else "？") for key in run.replies}
    constant["es-0002"] = Reply("", "blocked")
    constant["ca-0002"] = Reply("", "looped", thinking_of("想", finished=False))
    run = run.with_failed(load_questions(QuestionType.ES)[:21])
    run = replace(
        run, replies=constant, reader="j", readings=dict.fromkeys(list(constant)[:2], "对")
    )
    data = replace(run.provenance.data, edition=edition)
    cut = Message("prompts_cut", count=1, type="pa", room=9, ids="pa-0002")
    scored = pb.score(
        with_provenance(run, data=data, unconfirmed_types=(QuestionType.MC,), notices=[cut])
    )
    assert len(scored.card.caveats) == len(CAVEAT_LABELS) - 3  # one edition, and no sample
    for name, text in written(scored, tmp_path).items():
        for caveat in scored.card.caveats:
            assert squeezed(caveat.english) in text, name
            if name in (".html", ".xlsx", ".json"):
                assert squeezed(caveat.chinese) in text, name


@pytest.mark.parametrize("types", [[kind] for kind in QuestionType] + [OBJECTIVE_TYPES])
def test_one_question_of_any_type_makes_a_partial_report(tmp_path, types):
    texts = written(pb.score(scripted_run(types=types, limit=1)), tmp_path)
    assert all("Partialrun" in text for text in texts.values())


@pytest.mark.slow
def test_the_workbook_has_every_reply_reading_and_points(tmp_path):
    run = jury_run(ungraded=1)
    scored = pb.score(run, difficulty=pb.calibrate([scripted_run(name) for name in "abc"]))
    write_outputs(scored, tmp_path)
    records = sheet_records(tmp_path / "report.xlsx", "Answers")
    assert [(k, r["Reply"], r["Reading"], r["Points"]) for k, r in records.items()] == [
        (g.question.id, g.reply.text, g.reading, g.points) for g in scored.grades
    ]
    ungraded, graded = (records[key] for key in essay_ids(run)[:2])
    assert (ungraded["Points"], ungraded["Reason"]) == (None, "juror-a: timed out")
    columns = ("Reason", "Completeness", "Jurors' grades")
    assert [graded[name] for name in columns] == ["评审意见甲", 2.5, "juror-a: 4, juror-b: 2"]
    totals = {row[0]: row[1] for row in sheet_values(tmp_path / "report.xlsx", "Summary")}
    assert totals["Total"] is None
    assert totals["Objective total"] == pytest.approx(scored.card.objective_total, abs=1e-4)


def test_hostile_text_stays_text_in_every_file(tmp_path):
    run = hostile_run()
    for path in write_outputs(pb.score(run), tmp_path):
        if path.suffix != ".xlsx":
            assert not set(path.read_text("utf-8")) & set("\x00\x07\x1b\u202e"), path.name

    path = tmp_path / "report.xlsx"
    records = sheet_records(path, "Answers")
    *short, long = (records[key]["Reply"] for key in essay_ids(run)[: len(SHOWN_REPLIES)])
    assert tuple(short) == SHOWN_REPLIES[:-1]
    assert long.endswith(CUT_MARK)
    assert len(long) == 32_767
    cells = (c for name in ("Summary", "Answers") for row in sheet_cells(path, name) for c in row)
    assert {cell.data_type for cell in cells} == {"s", "n"}


def test_the_page_holds_a_reason_once_if_it_is_the_same_in_both_languages(tmp_path):
    run = scripted_run(types=[QuestionType.ES], limit=1, graded=True)
    run = replace(run, verdicts=dict.fromkeys(run.verdicts, Ungraded(verbatim("j: timed out"))))
    page = write_outputs(pb.score(run), tmp_path)[-1].read_text("utf-8")
    assert '"reason":"j: timed out"' in page


def test_without_question_text_no_output_holds_any(tmp_path):
    run = jury_run()
    # A reply that gives numbers alone is read as the candidates' text.
    run = replace(run, replies={k: replace(r, text="1 2 3 A") for k, r in run.replies.items()})
    scored = pb.score(run)
    private = {"评审意见甲"}
    for q in run.questions.values():
        texts = (*q.text.splitlines(), *q.answer.splitlines(), *q.options.values(), *q.candidates)
        private |= {squeezed(text) for text in texts if len(text) > 7 and not text.isascii()}
    with_text = written(scored, tmp_path / "with")
    assert all(text in with_text[".xlsx"] for text in private)
    for name, output in written(scored, tmp_path / "without", question_text=False).items():
        assert not [text for text in private if text in output], name


def test_without_question_text_pairing_readings_go_and_replies_stay(tmp_path):
    run = scripted_run(types=OBJECTIVE_TYPES, skill=1, limit=4)
    write_outputs(pb.score(run), tmp_path, question_text=False)
    for key, record in sheet_records(tmp_path / "report.xlsx", "Answers").items():
        letters = None if key.startswith("pa-") else run.questions[key].answer
        assert (record["Key"], record["Reading"], record["Question"]) == (letters, letters, None)
        assert len(record["Reply"]) == len(run.replies[key].text)
        assert not letters or record["Reply"] == run.replies[key].text


def test_only_outputs_with_official_text_say_not_to_share_them(tmp_path):
    def marked(scored, **options):
        texts = written(scored, tmp_path, **options)
        return [name for name, text in texts.items() if "Notforredistribution" in text]

    demo = scripted_run(limit=1)
    other = with_provenance(demo, data=replace(demo.provenance.data, edition="official"))
    assert marked(pb.score(other)) == [".xlsx", ".html"]
    assert marked(pb.score(other), question_text=False) == []
    assert marked(pb.score(demo)) == []


def test_the_authors_sample_in_every_output(official, sample_folder, tmp_path):
    texts = written(pb.score(sample_folder / "sample.xlsx"), tmp_path)
    for name in ("terminal", ".md", ".xlsx", ".html"):
        for figure in ("26.5/50.5", "22.5/62", "17/75", "readasapassrate"):
            assert figure in texts[name], name


def test_a_failure_never_leaves_one_file_old_and_another_new(tmp_path, monkeypatch):
    write_outputs(pb.score(scripted_run(limit=1)), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    def full_at_the_page(*_):
        yield b"<html>"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("pediabench_lm.report.outputs.render_report_page", full_at_the_page)
    with pytest.raises(PediaBenchError, match="No space"):
        write_outputs(pb.score(scripted_run("other", limit=1)), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_every_output_says_how_the_model_was_asked_and_scored(tmp_path):
    run = scripted_run(limit=1)
    generation = {"temperature": 1.5, "top_p": 0.9, "max_gen_toks": 777, "enable_thinking": True}
    setups = {
        kind: setup.model_copy(update={"chat_template": True, "generation": generation})
        for kind, setup in run.provenance.setups.items()
    }
    texts = written(pb.score(with_provenance(run, setups=setups)), tmp_path)
    del texts[".json"]
    facts = ("temperature=1.5", "top_p=0.9", "chat template: on", "token limit: 777")
    for name, text in texts.items():
        for fact in (*facts, "thinking switch: on", f"version {SCORING_VERSION} (pediabench-lm"):
            assert squeezed(fact) in text, (name, fact)


def test_the_workbook_has_the_answer_and_then_the_end_of_the_thinking(tmp_path):
    run = scripted_run(types=[QuestionType.MC], limit=1)
    replies = dict.fromkeys(run.replies, Reply(f"<think>{'想' * 5_000}</think>B", "stop"))
    path = pb.write_report(replace(run, replies=replies), tmp_path).files[2]
    header, row = read_sheets(path.read_bytes(), path)[1].rows[1:]
    answer, _, length, finished, ending = row[header.index("Reply") :][:5]
    assert (answer, length, finished) == ("B", 5_015, True)
    assert "想" in ending and len(ending) <= 200


@pytest.mark.parametrize("official_rows", [0, 3])
def test_a_sheets_own_questions_are_not_called_pediabenchs(official, tmp_path, official_rows):
    rows = [["id", "题型", "疾病组", "正确回答", "模型回答"], *[["", "mc", "ND", "A", "A"]] * 200]
    rows += [[q.id, "", "", "", "对"] for q in load_questions("tof")[:official_rows]]
    texts = written(pb.score(save_csv(tmp_path / "own.csv", rows)), tmp_path / "out")
    del texts[".json"]
    for name, text in texts.items():
        assert "3,576" not in text and "3,376" not in text and "MC2003376" not in text, name
        assert ("(255ToF)" in text) == ("Partialrun" in text) == bool(official_rows), name
        if name != "terminal":
            assert "notmatchedtoPediaBench" in text
            assert text.count("Theofficialworkbooks") == text.count("ToF:Theofficialworkbooks")
