from collections import Counter

import pytest

from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import JUDGED_TYPES, QuestionType
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.judge.check import ProbeKind, build_probes, first_half, with_wrong_numbers
from tests.support.judges import essay


def test_only_measures_are_changed():
    reference = "1. 维生素B12 0.5mg，每6~8小时，共 2 天；（2）CD4 低于15%。3.hCG"
    wrong = "1. 维生素B12 2.5mg，每30~40小时，共 10 天；（2）CD4 低于75%。3.hCG"
    assert with_wrong_numbers(reference) == wrong


def test_half_ends_at_a_clause_near_the_middle():
    assert first_half("甲甲，乙乙；丙丙，丁丁。") == "甲甲，乙乙；"
    assert first_half("甲，乙乙乙乙乙乙乙乙乙乙。") == ""


def test_official_probes_are_what_their_kinds_say(official):
    questions = [question for kind in JUDGED_TYPES for question in load_questions(kind)]
    probes = build_probes(questions, 20)
    assert probes == build_probes(questions, 20)
    kinds = Counter(probe.kind for probe in probes)
    assert kinds.pop(ProbeKind.WRONG_NUMBERS) >= 8
    assert set(kinds.values()) == {20}
    assert len({p.question.id for p in probes if p.question.type is QuestionType.CA}) == 5
    for probe in probes:
        reference = probe.question.answer
        assert (reference in probe.answer) == (probe.kind is ProbeKind.REFERENCE)
        if probe.kind is ProbeKind.PADDED:
            assert len(probe.answer) > len(reference)


def test_too_little_data_is_refused():
    with pytest.raises(InputError, match="at least two"):
        build_probes([essay(1)[0]], 5)
