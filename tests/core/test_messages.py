import ast
import pickle
import re
from functools import cache
from pathlib import Path
from string import Formatter

import pytest
import yaml
from pydantic import TypeAdapter, ValidationError

import pediabench_lm
from pediabench_lm.core.features import FEATURES
from pediabench_lm.core.messages import Message, catalog, some

PACKAGE = Path(pediabench_lm.__file__).parent
STORED = TypeAdapter(Message)


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def message_calls():
    for file in PACKAGE.rglob("*.py"):
        source = file.read_text("utf-8")
        if "Message(" in source:
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                    yield node


def test_every_code_has_one_text_in_each_language_with_the_same_values():
    files = PACKAGE.glob("*/messages.yaml")
    assert sum(len(yaml.compose(file.read_bytes()).value) for file in files) == len(catalog())
    for code, text in catalog().items():
        assert text.keys() - {"detail"} == {"en", "zh"}, code
        assert fields(text["en"]) >= fields(text["zh"]), code
        assert re.search("[一-鿿]", text["zh"]) or not re.search(r"\w \w", text["en"]), code


def test_every_notice_in_the_source_is_given_its_values():
    calls = [
        call
        for call in message_calls()
        if isinstance(call.args[0], ast.Constant) and all(keyword.arg for keyword in call.keywords)
    ]
    assert calls
    for call in calls:
        code = call.args[0].value
        assert {keyword.arg for keyword in call.keywords} == fields(catalog()[code]["en"]), code


def test_a_notice_is_stored_as_its_code_and_shown_in_either_language():
    notice = some([Message("count_of_type", count=1200, type="mc"), "{more}", "c"], 2)
    stored = STORED.dump_json(notice)
    assert b"more" in stored and b"MC" not in stored
    for copy in (notice, STORED.validate_json(stored), pickle.loads(pickle.dumps(notice))):
        assert copy == "1,200 MC, {more} and 1 more"
        assert (copy.code, copy.chinese) == ("items_and_more", "选择题 1,200 道、{more}，另有 1 项")


def test_sentences_and_codes_of_other_releases_open():
    assert STORED.validate_python("An old warning.") == "An old warning."
    assert STORED.validate_python({"code": "new", "values": {"n": 2}}) == "new {'n': 2}"


@pytest.mark.parametrize(
    "value", [3, {}, {"code": "items"}, {"code": "count_of_type", "values": {"count": "x"}}]
)
def test_a_damaged_notice_is_refused(value):
    with pytest.raises(ValidationError):
        STORED.validate_python(value)


def test_free_text_is_never_translated():
    reason = "The answer repeats the question."
    assert Message("ungraded_because", count=1, reason=reason).chinese.endswith(reason)


def test_no_text_names_a_python_argument():
    """Stored messages would then depend on whether Python or the command made them."""
    assert [
        code for code, text in catalog().items() if re.search(r"`\w+(=\S+)?`", text["en"])
    ] == []


def test_every_code_in_a_template_is_in_the_catalogue():
    templates = " ".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.html"))
    codes = set(re.findall(r'(?:say|Message)\("(\w+)"[,)]', templates))
    assert len(codes) > 50
    assert codes - catalog().keys() == set()


def test_only_a_feature_uses_its_own_codes():
    """Or deleting its folder would break the others."""
    for feature in FEATURES:
        file = PACKAGE / feature / "messages.yaml"
        own = set(yaml.safe_load(file.read_bytes()))
        allowed = {feature, "review"} if feature == "sheets" else {feature}
        assert {
            code for code, folder in used_codes() if code in own and folder not in allowed
        } == set()


@cache
def used_codes():
    """Each code that the source or a template names, with the folder that does."""
    return {
        (code, file.relative_to(PACKAGE).parts[0])
        for pattern in ("*.py", "*.html")
        for file in PACKAGE.rglob(pattern)
        for code in re.findall(r'(?:Message|say)\(\s*"(\w+)"', file.read_text("utf-8"))
    }
