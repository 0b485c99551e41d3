import pytest

import pediabench_lm as pb
from tests.support.chat_server import chat_server, error
from tests.support.command import pediabench
from tests.support.runs import scripted_folder
from tests.support.servers import api_arguments, middling, replies_in, run_against


@pytest.fixture
def server():
    with chat_server(middling) as running:
        yield running


def ask(server, out, **settings):
    return run_against(server, out, tasks="pediabench_objective", **settings)


def kinds(folder):
    return [caveat.kind for caveat in pb.score(folder).card.caveats]


@pytest.mark.slow
@pytest.mark.parametrize("size", ["sample", "limit"])
def test_a_folder_grows_to_the_full_run_and_no_question_is_asked_twice(server, tmp_path, size):
    for count in (4, 9, None):
        outcome = ask(server, tmp_path / "grown", **{size: count})
        assert len(server.requests) == outcome.answered == outcome.planned
        assert ("estimated" in kinds(tmp_path / "grown")) == (size == "sample" and bool(count))
    ask(server, tmp_path / "whole")
    grown, whole = (pb.score(tmp_path / name).card for name in ("grown", "whole"))
    assert grown.model_dump(exclude={"usage"}) == whole.model_dump(exclude={"usage"})


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ({"sample": 9}, {"sample": 8}),
        ({"sample": 9}, {"limit": 20}),
        ({}, {"sample": 9}),
        ({"sample": 9, "shard": (1, 2)}, {"sample": 12, "shard": (1, 2)}),
    ],
)
def test_a_folder_cannot_shrink_or_change_its_kind(server, tmp_path, first, then):
    ask(server, tmp_path, **first)
    with pytest.raises(pb.InputError, match="`sample`"):
        ask(server, tmp_path, **then)


@pytest.mark.slow
def test_the_seed_does_not_choose_the_sample_and_shards_divide_it(server, tmp_path):
    ask(server, tmp_path / "one", sample=20, seed=1)
    for index in (1, 2):
        ask(server, tmp_path / "parts" / str(index), sample=20, seed=2, shard=(index, 2))
    assert replies_in(tmp_path / "parts").keys() == replies_in(tmp_path / "one").keys()
    assert "estimated" in kinds(tmp_path / "parts")


@pytest.mark.slow
@pytest.mark.parametrize("larger", [60, None])
def test_a_sample_keeps_its_estimate_until_it_has_grown(server, tmp_path, larger):
    ask(server, tmp_path, sample=20)
    before = pb.score(tmp_path).card
    server.script = lambda request: error(400) if request.number % 2 else middling(request)
    assert ask(server, tmp_path, sample=larger).missing
    during = pb.score(tmp_path).card
    assert (during.types, during.caveats) == (before.types, before.caveats)
    assert "growth_unfinished" in [notice.code for notice in during.warnings]

    server.script, server.requests[:] = middling, []
    assert ask(server, tmp_path, sample=20).problem is None and not server.requests
    assert pb.score(tmp_path).card.types == before.types
    assert ask(server, tmp_path, sample=larger).problem is None
    assert len(pb.score(tmp_path).grades) == (larger or 74)


def test_an_unfinished_first_sample_has_only_a_range(server, tmp_path):
    server.script = lambda request: error(400) if request.number % 2 else middling(request)
    assert ask(server, tmp_path, sample=30).missing
    assert "failed" in kinds(tmp_path) and "estimated" not in kinds(tmp_path)
    card = pb.score(tmp_path).card
    assert card.objective_total is None and card.objective_total_range


def test_a_reference_that_does_not_fit_costs_no_call(server, tmp_path):
    ask(server, tmp_path / "short", limit=1)
    asked = len(server.requests)
    model = ("--model", "local-chat-completions", "--model_args", api_arguments(server.url))
    options = ("--sample", 30, "--reference", tmp_path / "short", "--out", tmp_path / "out")
    assert "Give a complete run for --reference" in pediabench("run", *model, *options).text
    assert len(server.requests) == asked


@pytest.mark.parametrize("settings", [{"sample": 2}, {"sample": "9"}, {"sample": 9, "limit": 3}])
def test_impossible_samples_are_refused(server, tmp_path, settings):
    with pytest.raises(pb.InputError, match="`sample`"):
        ask(server, tmp_path, **settings)


@pytest.mark.slow
def test_the_command_says_what_a_sample_buys_and_takes_several_references(server, tmp_path):
    references = [scripted_folder(tmp_path / name, name) for name in ("a", "b")]
    model = ("--model", "local-chat-completions", "--model_args", api_arguments(server.url))
    options = ("--sample", 30, "--reference", *references, "--out", tmp_path / "out")
    finished = pediabench("run", *model, *options)
    assert finished.code == 0, finished.text
    assert "Expect 95% intervals of about: total ±" in finished.text
    assert "reference runs (a, b)" in " ".join(finished.out.split())
    assert len(server.requests) == 30
