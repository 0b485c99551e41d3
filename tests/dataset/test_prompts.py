import re
from dataclasses import replace

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.files import TASK_FOLDER
from pediabench_lm.core.records import OBJECTIVE_TYPES, QuestionType, Reply
from pediabench_lm.dataset.prompts import BUILT_IN_STYLES, VERSION, load_prompt_style
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.runs.plan import task_specs
from pediabench_lm.scoring.rules import grade_reply

TOF, MC = QuestionType.TOF, QuestionType.MC


@pytest.mark.parametrize("name", BUILT_IN_STYLES)
@pytest.mark.parametrize("kind", QuestionType)
def test_a_prompt_shows_the_question_and_nothing_of_the_key(name, kind):
    style = load_prompt_style(name)
    for question in load_questions(kind):
        prompt = style.render(question)
        shown = [*(question.blanks or [question.text]), *question.options.values()]
        assert all(text in prompt for text in (*shown, *question.candidates))
        other_key = "YZ" if question.multi else ""  # the stem says whether several are right
        assert prompt == style.render(
            replace(question, answer=other_key, pair_answers=(), explanation="")
        )
        if kind in OBJECTIVE_TYPES:
            assert grade_reply(question, Reply(style.right_reply(question))).outcome == "right"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_users_prompts(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    text = "mc: '请答 {{ question }} {options} {\"answer\": 1}'\nmax_tokens: {mc: 9}\n"
    path.write_text(text, encoding)
    style, default = load_prompt_style(path), load_prompt_style()
    question = replace(load_questions(MC)[0], text="{options}", options={"A": "甲"})
    assert style.render(question) == '请答 {options} A. 甲 {"answer": 1}'
    assert (style.name, style.max_tokens) == ("custom", {MC: 9})
    assert style.fingerprint(MC) != default.fingerprint(MC)
    assert style.fingerprint(QuestionType.ES) == default.fingerprint(QuestionType.ES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mc: '{question}'", "the mc prompt must hold {question} and {options}"),
        ("tof: '{question} {options}'", "holds {options}, which is no placeholder"),
        ("essay: '{question}'", "essay"),
        ("tof: a\nmc: [", "line 2"),
        ("tof: '{group}：{question}'", "holds {group}, which is no placeholder"),
        ("tof: '{疾病组}：{question}'", "holds {疾病组}, which is no placeholder"),
        ("tof: '{{ doc.group }}：{question}'", "holds {doc.group}, which is no placeholder"),
        ("tof: '???????????,????????{question}'", "Chinese in the tof prompt was lost"),
        ("tof:\nmc:", "the tof prompt is empty"),
        ("请回答：{question}", "not a prompt for each question type"),
        pytest.param("- a\n" * 250_000, "not a prompt for each question type", id="long list"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_prompt_style(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "es: '{question}'\n\n'es': '{question}?'", "line 3: es .* first on line 1"),
        ("a.yaml", "max_tokens:\n  mc: 1\n  mc: 2", "line 3: mc is given twice"),
        ("a.yaml", "x:\n- {a: 1, a: 2}", "line 2: a is given twice"),
        ("a.json", '{"es": "\\"{question}",\n\t"\\u0065s": "{question}"}', "line 2: es is given"),
        ("a.json", '{"max_tokens": {"mc": 1,\n"mc"\n: 2}}', "line 2: mc is given twice"),
    ],
)
def test_a_key_given_twice_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        load_prompt_style(tmp_path / name)


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_one_key_may_stand_in_two_mappings(tmp_path, name):
    (tmp_path / name).write_text('{"max_tokens": {"es": 9}, "es": "\\"es\\": {question}"}')
    assert load_prompt_style(tmp_path / name).max_tokens == {QuestionType.ES: 9}


def test_an_unknown_style_names_the_known():
    with pytest.raises(InputError, match="answer, paper, cot"):
        load_prompt_style("papre")


def test_a_style_says_where_the_answer_stands(tmp_path):
    for name, place in {"answer": "alone", "paper": "first", "cot": "last"}.items():
        assert load_prompt_style(name).answer_place == {TOF: place, MC: place}
    path = tmp_path / "mine.yaml"
    path.write_text("mc: '{question} {options}'")
    assert load_prompt_style(path).answer_place == {TOF: "alone"}
    path.write_text("mc: '{question} {options}'\nanswer_place: last")
    assert load_prompt_style(path).answer_place == {TOF: "alone", MC: "last"}


def test_a_chain_of_thought_has_room_and_ends_on_its_answer():
    style, question = load_prompt_style("cot"), load_questions(MC)[0]
    assert style.right_reply(question) == f"答案：{question.answer}"
    assert style.fixed_limit(MC) == 1024
    with pytest.raises(InputError, match="no room"):
        task_specs(["pediabench_mc_ll"], style)


@pytest.mark.parametrize("name", ["answer", "paper", "cot"])
def test_a_prompt_says_whether_one_option_is_right_or_several(name):
    style = load_prompt_style(name)
    for question in load_questions(MC):
        instruction = style.render(question).partition("\n")[0]
        assert ("只有一个" in instruction, "多项" in instruction) == (
            not question.multi,
            question.multi,
        )
    assert {question.multi for question in load_questions(MC)} == {True, False}


def test_a_file_with_one_mc_prompt_uses_it_for_all_and_keeps_latex(tmp_path):
    (tmp_path / "mine.yaml").write_text("mc: '{question} {options} \\boxed{answer}'")
    style = load_prompt_style(tmp_path / "mine.yaml")
    assert all(style.render(q).endswith(" \\boxed{answer}") for q in load_questions(MC))


def test_the_tasks_have_the_prompts_version():
    versions = {
        m
        for f in TASK_FOLDER.glob("*.yaml")
        for m in re.findall("version: (.*)", f.read_text("utf-8"))
    }
    assert versions == {VERSION}
