import ast
from importlib.util import find_spec
from pathlib import Path

import pediabench_lm

PACKAGE = Path(pediabench_lm.__file__).parent
ADAPTER = PACKAGE / "models" / "lm_eval_adapter.py"
FOLDERS = ("harness", "judge", "models", "runs")
SOURCES = [file for folder in FOLDERS for file in (PACKAGE / folder).rglob("*.py")]
LM_EVAL_FILES = ("api/model", "api/task", "api/samplers", "models/api_models", "models/huggingface")


def nodes(file):
    return ast.walk(ast.parse(file.read_bytes()))


def private_names(tree):
    """Attributes, methods, and the strings that getattr might be given."""
    fields = ("attr", "name", "value")
    names = (getattr(node, field, None) for node in tree for field in fields)
    return {n for n in names if isinstance(n, str) and n.startswith("_") and n[1:2].isalpha()}


def own_names(file):
    """A module may name its functions as it likes, and so may a class with no lm-eval base."""
    source = file.read_text("utf-8")
    names = set()
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.ClassDef) and "lm_eval." not in source:
            names |= private_names(filter(is_own_member, ast.walk(node)))
    return names


def is_own_member(node):
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return isinstance(node, ast.FunctionDef)


def test_only_the_adapter_uses_lm_evals_private_names():
    root = Path(find_spec("lm_eval").origin).parent
    theirs = {name for f in LM_EVAL_FILES for name in private_names(nodes(root / f"{f}.py"))}
    assert {"_create_payload", "_metric_fn_list", "_loglikelihood_tokens", "_seed"} <= theirs
    for file in set(SOURCES) - {ADAPTER, PACKAGE / "harness" / "evaluator.py"}:
        assert private_names(nodes(file)) & theirs <= own_names(file), file


def test_no_backend_is_told_apart_by_its_name():
    for file in SOURCES:
        for node in nodes(file):
            assert getattr(node, "attr", "") not in ("__qualname__", "__module__"), file
            if isinstance(node, ast.Compare) and file.name != "discovery.py":
                assert "__name__" not in ast.dump(node), file
