"""A user's YAML that includes ours is obeyed and recorded, or refused by name."""

import json
import math
import shlex

import pytest
from lm_eval.utils import make_table

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.dataset.convert import convert_workbooks, to_document
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.harness.discovery import task_folder
from tests.support.command import pediabench
from tests.support.harness import ScriptedModel, evaluate, metric, shown
from tests.support.runs import right_reply, wrong_reply

pytestmark = pytest.mark.usefixtures("quick_lm_eval")

FUNCTIONS = """
import pediabench_lm as pb

def neonatal(rows):
    return rows.filter(lambda row: row["group"] == "ND")

def others(rows):
    return rows.filter(lambda row: row["group"] != "ND")

def with_hint(rows):
    return rows.map(lambda row: {"hint": "提示" + row["id"]})

def rekeyed(rows):
    return rows.map(lambda row: {"answer": "对" if row["type"] == "tof" else row["answer"]})

def rekey(rows, change):
    return rows.map(lambda row: change(row) if len(row["answer"]) > 1 else {})

def letters_reversed(rows):
    return rekey(rows, lambda row: {"answer": row["answer"][::-1]})

def only_answer_changed(rows):
    return rekey(rows, lambda row: {"answer": "\\n".join(row["pair_answers"][::-1])})

def pairs_not_offered(rows):
    return rekey(rows, lambda row: {"candidates": ["无", *row["candidates"][1:]]})

def lower_case(rows):
    return rows.map(
        lambda row: {"labels": [c.lower() for c in row["labels"]], "answer": row["answer"].lower()}
    )

def nothing(rows):
    return rows.select([])

def twice(rows):
    return rows.select([0, 0])

def first_rows(count, **_):
    rows = pb.load_dataset("tof")
    return {"test": rows.select(range(count)), "train": rows.select([9])}

def length(doc, results):
    return {"length": len(results[0])}
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Runs the task `mine`, whose YAML is one of ours and some more lines."""
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "datasets")
    folder = tmp_path / "tasks"
    folder.mkdir()
    (folder / "own.py").write_text(FUNCTIONS, "utf-8")

    def run(lines, model=right_reply, base="tof", tasks="mine", **options):
        included = json.dumps(f"{task_folder()}/pediabench_{base}.yaml")
        (folder / "mine.yaml").write_text(f"include: {included}\ntask: mine\n{lines}", "utf-8")
        return evaluate(model, tasks, own=folder, **options)

    run.folder = folder
    return run


def rows_file(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return (
        f"dataset_path: json\ndataset_kwargs: {{data_files: {{test: {json.dumps(str(path))}}}}}\n"
    )


def codes(card):
    return {warning.code for warning in card.warnings}


@pytest.mark.parametrize(
    ("lines", "prompt"),
    [
        ("doc_to_text: '判断：{{question}}'", "判断：{text}"),
        ("doc_to_text: '{{hint}}'\nprocess_docs: !function own.with_hint", "提示{id}"),
        ("gen_prefix: 我认为", "答案： 我认为"),
        ("num_fewshot: 1\nfewshot_delimiter: '###'", "###你是"),
        ("num_fewshot: 1\ntarget_delimiter: '=>'", "答案：=>"),
        ("num_fewshot: 1\nfewshot_config: {doc_to_target: '我选{{answer}}'}", "答案： 我选"),
        (
            "num_fewshot: 1\nfewshot_config: {samples: [{id: tof-0002, type: tof, "
            "question: 雪是黑的, answer: 错}]}",
            "雪是黑的\n答案： 错",
        ),
    ],
)
def test_a_changed_prompt_is_sent_and_recorded(mine, lines, prompt):
    model = ScriptedModel(right_reply)
    results = mine(lines, model, limit=2)
    for request in model.requests:
        assert prompt.format(text=request.doc["question"], id=request.doc["id"]) in request.args[0]
    assert "custom prompt" in make_table(results)
    setup = pb.score(results).card.provenance.setups["tof"]
    usual = pb.score(mine("", limit=2)).card.provenance.setups["tof"]
    assert setup.prompt_style == "custom" and setup.prompt != usual.prompt


def test_a_description_is_recorded_as_the_system_message_that_it_is(mine):
    model = ScriptedModel(right_reply)
    described = pb.score(mine("description: 请认真作答。", model, limit=1))
    assert model.requests[0].args[0].startswith("请认真作答。")
    instructed = pb.score(mine("", limit=1, system_instruction="请认真作答。"))
    assert described.card.provenance.setups == instructed.card.provenance.setups
    assert described.card.provenance.setups["tof"].system_instruction


def test_own_generation_settings_and_metadata_keep_our_stops_and_version(mine):
    model = ScriptedModel(right_reply)
    results = mine("generation_kwargs: {max_gen_toks: 7}\nmetadata: {team: a}", model, limit=1)
    settings = model.requests[0].args[1]
    assert settings["max_gen_toks"] == 7 and "\n\n" not in settings["until"]
    assert pb.score(results).card.provenance.setups["tof"].task_version == "2.0"


def test_a_selection_is_no_estimate_for_all_questions(mine, official):
    results = mine("process_docs: !function own.neonatal")
    count = sum(question.group == "ND" for question in load_questions("tof"))
    assert f"partial, {count} of 258" in make_table(results)
    assert shown(results, "mine") == {"accuracy", "answered"}
    card = pb.score(results).card
    assert (card.edition, card.types["tof"].questions) == ("official", count)
    assert {"partial", "task_chose_rows"} <= codes(card) and "estimated" not in codes(card)
    assert card.paper_scale is None
    rest = mine("process_docs: !function own.others")
    whole = pb.score([results, rest]).card
    assert whole.paper_scale and "task_chose_rows" not in codes(whole)
    limited = mine("process_docs: !function own.neonatal", limit=3)["samples"]["mine"]
    assert [line["doc"]["group"] for line in limited] == ["ND"] * 3


def test_converted_official_rows_are_official_until_one_is_edited(mine, official, tmp_path):
    rows = list(pb.load_dataset("tof"))
    card = pb.score(mine(rows_file(tmp_path / "same.jsonl", rows))).card
    assert (card.edition, card.whole_types) == ("official", ("tof",))

    rows[5]["question"] += "。"  # it still says that it is official
    results = mine(rows_file(tmp_path / "edited.jsonl", rows), out=tmp_path / "out")
    assert "NOT the official data" in make_table(results)
    assert "estimated_weighted_score" not in shown(results, "mine")
    card = pb.write_report(tmp_path / "out", tmp_path / "report").card
    assert card.edition != "official" and not (card.whole_types or card.paper_scale)
    assert pb.score(tmp_path / "report").card.types == card.types  # the copy has the rows


def test_the_total_takes_a_converted_folder_and_changed_keys(mine, tmp_path):
    convert_workbooks(tmp_path / "converted")
    source = f"dataset_path: {json.dumps(str(tmp_path / 'converted'))}\n"
    assert pb.score(mine(source, base="total")).card.edition == "demo"

    def says_true(question):
        return "对" if question.type == "tof" else right_reply(question)

    results = mine(source + "process_docs: !function own.rekeyed", says_true, base="total")
    assert results["results"]["mine"]["objective_total,none"] == 100
    assert "NOT the official data" in make_table(results)
    assert pb.score(results).card.objective_total == 100


def test_a_users_rows_need_only_the_questions_columns(mine, tmp_path, monkeypatch):
    rows = [
        {"id": f"tof-{n}", "type": "tof", "question": f"第{n}句", "answer": "对"} for n in (1, 2)
    ]
    rows.append(to_document(load_questions("mc")[0]))
    monkeypatch.setenv("PEDIABENCH_DATA", str(mine.folder))  # it has no workbooks
    card = pb.score(mine(rows_file(tmp_path / "rows.jsonl", rows), lambda _: "对")).card
    assert (card.types["tof"].correct, card.types["tof"].missing) == (2, 0)


def test_examples_come_from_a_split_of_the_users(mine):
    model = ScriptedModel(right_reply)
    lines = "custom_dataset: !function own.first_rows\nfewshot_split: train\nnum_fewshot: 1"
    results = mine(lines, model, metadata={"count": 3})
    assert all(load_questions("tof")[9].text in request.args[0] for request in model.requests)
    assert "custom prompt" in make_table(results)


def test_custom_dataset_gets_the_metadata(mine):
    results = mine("custom_dataset: !function own.first_rows", metadata={"count": 3})
    assert pb.score(results).card.types["tof"].questions == 3


def test_own_metrics(mine):
    assert shown(mine("metric_list: [{metric: acc}, {metric: answered}]"), "mine") == {
        "acc",
        "answered",
    }
    lines = "process_results: !function own.length\n"
    lines += "metric_list: [{metric: length, aggregation: mean, higher_is_better: false}]"
    assert mine(lines, lambda _: "<think>想</think>对。")["results"]["mine"]["length,none"] == 2
    # The user's function grades these essays, so they need no judge.
    assert "own metrics" in make_table(mine(lines, base="ca", log_samples=False))


def test_a_group_that_averages_acc_or_exact_match_includes_our_tasks(mine):
    (mine.folder / "suite.yaml").write_text(
        "group: suite\ntask: [pediabench_objective, pediabench_tof_ll]\naggregate_metric_list:\n"
        "  - {metric: acc, weight_by_size: false}\n  - {metric: exact_match, weight_by_size: false}"
    )
    results = mine("", lambda q: (wrong_reply if q.type == "mc" else right_reply)(q), tasks="suite")
    suite = results["results"]["suite"]
    assert suite["acc,none"] == suite["exact_match,none"] == 0.75
    assert metric(results, "mc", "acc") == metric(results, "mc", "accuracy") == 0

    gaps = mine("", lambda q: None if q.id.endswith("2") else right_reply(q), tasks="suite")
    assert math.isnan(gaps["results"]["suite"]["acc,none"])


@pytest.mark.parametrize(
    ("base", "lines", "named"),
    [
        ("tof", "doc_to_choice: [a, b]", "doc_to_choice"),
        ("tof", "doc_to_target: explanation", "doc_to_target"),
        ("tof", "doc_to_txt: question", "doc_to_txt"),
        ("tof", "filter_list: [{name: a, filter: [{function: regex}]}]", "filter_list"),
        ("tof", "repeats: 3", "repeats"),
        ("tof", "use_prompt: a", "use_prompt"),
        ("tof", "dataset_name: other", "dataset_name"),
        ("tof", "test_split: dev", "test_split"),
        ("tof", "fewshot_split: train", "fewshot_split"),
        ("tof", "fewshot_config: {sampler: first_n}", "sampler in fewshot_config"),
        ("tof", "dataset_kwargs: {revision: a}", "revision in dataset_kwargs"),
        ("tof", "dataset_kwargs: {group: XX}", "group in dataset_kwargs"),
        ("tof", "dataset_path: json\ndataset_kwargs: {data_files: absent.json}", "dataset_path"),
        ("tof", "dataset_path: json\ndataset_kwargs: {token: hf_0123456789}", "HF_TOKEN"),
        ("tof", "metric_list: [{metric: bleu}]", "bleu in metric_list"),
        ("tof", "process_docs: !function own.nothing", "process_docs"),
        ("tof", "process_docs: !function own.twice", "row 2 from process_docs repeats the id"),
        ("es", "output_type: multiple_choice", "output_type"),
        ("total", "dataset_name: mc", "dataset_name"),
        ("total", "process_results: !function own.length", "process_results"),
    ],
)
def test_a_key_that_cannot_work_is_refused_by_name(mine, base, lines, named):
    model = ScriptedModel(right_reply)
    with pytest.raises(InputError, match=named):
        mine(lines, model, base=base)
    assert not model.requests


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"q": "1+1=", "a": "2"}, "row 1 from dataset_path has no id, type, question, answer"),
        ({"id": "7", "type": "tof", "question": "问", "answer": "对"}, "as in tof-0002"),
        ({"id": "tof-7", "type": "tof", "question": "问", "answer": "yes"}, "key does not fit"),
    ],
)
def test_rows_without_our_columns_are_refused(mine, row, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mine(rows_file(tmp_path / "rows.jsonl", [row]))


def test_the_order_of_a_keys_letters_costs_no_points(mine):
    results = mine("process_docs: !function own.letters_reversed", base="mc")
    assert (
        results["results"]["mine"]["accuracy,none"] == pb.score(results).card.types["mc"].score == 1
    )


@pytest.mark.parametrize(
    ("base", "function", "message"),
    [
        ("pa", "only_answer_changed", "differs from pair_answers"),
        ("pa", "pairs_not_offered", "not among its candidates"),
        ("mc", "lower_case", "labels"),
    ],
)
def test_a_key_that_no_reply_could_match_is_refused(mine, base, function, message):
    with pytest.raises(InputError, match=f"row [0-9]+ from process_docs.*{message}"):
        mine(f"process_docs: !function own.{function}", base=base)


def printed_reports(capsys):
    """Run each printed command, and give the tasks of each report."""
    lines = capsys.readouterr().err.splitlines()
    reports = []
    for words in (shlex.split(line) for line in lines if line.startswith("  pediabench report")):
        assert pediabench(*words[1:]).code == 0
        setups = pb.score(words[words.index("--out") + 1]).card.provenance.setups
        reports.append({setup.task.removeprefix("pediabench_") for setup in setups.values()})
    return reports


@pytest.mark.parametrize("others", ["pediabench_total", "pediabench_objective"])
def test_two_tasks_of_one_type_get_a_command_each(mine, others, tmp_path, capsys):
    mine("description: 请认真作答。", tasks=f"mine,{others}", limit=1, out=tmp_path / "my out")
    assert printed_reports(capsys) == [{"tof", "mc", "pa"}, {"mine"}]


@pytest.mark.parametrize("earlier", ["scripted", "another model"])
def test_the_command_works_beside_earlier_output(earlier, tmp_path, capsys):
    evaluate(wrong_reply, "pediabench_tof", limit=1, out=tmp_path, name=earlier)
    capsys.readouterr()
    evaluate(right_reply, "pediabench_tof", limit=1, out=tmp_path)
    assert printed_reports(capsys) == [{"tof"}]


def test_a_task_that_has_no_report_prints_no_command(tmp_path, capsys):
    evaluate(right_reply, "pediabench_mc_shuffled", limit=1, out=tmp_path)
    said = capsys.readouterr().err
    assert "pediabench robustness" in said and "pediabench report" not in said
