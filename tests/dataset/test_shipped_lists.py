"""The lists of flagged questions and of questions seen elsewhere, which sources.py reads."""

import re
from collections import Counter
from dataclasses import replace

from pediabench_lm.core.records import DataVersion, QuestionType
from pediabench_lm.dataset.sources import flagged_questions, official_hash, seen_elsewhere
from pediabench_lm.dataset.workbooks import data_version, load_questions

OFFICIAL = DataVersion("official", {kind: official_hash(kind) for kind in QuestionType})


def test_a_reading_is_marked_as_model_labelled_and_a_rule_is_not():
    flagged = flagged_questions()
    assert flagged["tof-0130"] == "its key looks wrong (model-labelled)"
    assert flagged["mc-3262"] == "its key conflicts with mc-3261"
    assert flagged["mc-1405"] == "its key looks wrong (model-labelled)"
    assert flagged["mc-2730"] == flagged["mc-2731"]
    assert flagged["mc-2730"].endswith("adult (model-labelled)")


def test_the_known_flaws_are_flagged():
    wrong_keys = {"tof-0130", "tof-0167", "tof-0168", "mc-3190", "mc-3261", "mc-3262", "es-0690"}
    leaks = {f"mc-{row:04d}" for row in (407, 687, 694, 2518, 2522, 2577, 2579)}
    lost_steps = (330, 682, 1079, 1655, 2516, 2519, 2541, 2585, 3402, 3504)
    assert set(flagged_questions()) >= wrong_keys | leaks | {f"mc-{row:04d}" for row in lost_steps}


def test_the_keys_that_differ_in_the_authors_sample_are_flagged():
    flagged = flagged_questions()
    assert "tof-0039" in flagged
    assert all("another key" in flagged[name] for name in ("tof-0034", "tof-0170"))


def test_a_repeat_is_flagged_after_its_original():
    repeats = {name: why for name, why in flagged_questions().items() if "repeats" in why}
    assert repeats["ca-0032"] == "repeats ca-0031"
    assert all(re.search(r"repeats (\S+)", why)[1] < name for name, why in repeats.items())


def test_reasons_quote_no_official_text():
    assert all(reason.isascii() for reason in flagged_questions().values())


def test_every_id_names_an_official_question(official):
    ids = {question.id for kind in QuestionType for question in load_questions(kind)}
    mentioned = re.findall(r"[a-z]+-\d+", str(flagged_questions()))
    assert set(mentioned) - ids == set()


def test_the_shipped_ids_apply_to_official_workbooks_only():
    assert Counter(name[:2] for name in seen_elsewhere(OFFICIAL)) == {"mc": 100, "pa": 58}
    assert seen_elsewhere(OFFICIAL)["mc-0003"] == ("CMMLU medical",)
    edited = replace(OFFICIAL, hashes={**OFFICIAL.hashes, QuestionType.MC: "0" * 64})
    assert Counter(name[:2] for name in seen_elsewhere(edited)) == {"pa": 58}
    assert seen_elsewhere(data_version()) == {}


def test_every_shipped_id_names_an_official_question(official):
    ids = {question.id for kind in ("mc", "pa") for question in load_questions(kind)}
    assert set(seen_elsewhere(OFFICIAL)) <= ids
