import json
import shutil
from dataclasses import replace

import pytest

import pediabench_lm as pb
from pediabench_lm.core.errors import InputError
from pediabench_lm.core.records import QuestionType, Reply
from pediabench_lm.core.thinking import thinking_of
from pediabench_lm.dataset.shuffling import rotations
from pediabench_lm.dataset.workbooks import load_questions
from pediabench_lm.models.loading import ModelChoice
from pediabench_lm.robustness.evidence import Variants
from pediabench_lm.robustness.figures import robustness_of
from tests.support.chat_server import Response, chat_server, error
from tests.support.command import pediabench
from tests.support.robustness import Student

MC = QuestionType.MC


def settings(out, model, **more):
    return pb.RunSettings(out, model, {"model": "scripted", "revision": "1"}, **more)


def checked(out, model, sample=None, **options):
    asked = settings(out, model, sample=sample)
    outcome = pb.run_robustness(asked, **{"other_prompts": []} | options)
    assert not outcome.missing
    return pb.score(out).card.robustness


def command(server, out, *more, name="robustness"):
    arguments = ["--model_args", f"model=m,base_url={server.url},max_retries=1"]
    return pediabench(name, "--model", "local-chat-completions", *arguments, "--out", out, *more)


@pytest.mark.parametrize(
    ("student", "findings"),
    [
        ({"guesses": "C"}, ["one_letter"]),
        ({"memorised": 1}, ["memorised_letters"]),
        ({"knows": 1}, ["knowledge"]),
        ({"knows": 1, "needs_stem": False}, ["knowledge", "guessable"]),
        ({"knows": 0.5, "memorised": 0.2}, ["memorised_letters", "knowledge"]),
        ({"knows": 0.7, "guesses": "A"}, ["knowledge"]),
        ({"guesses": "AAAB"}, ["position"]),
        ({}, []),
    ],
)
def test_scripted_models_are_told_apart(official, tmp_path, student, findings):
    assert list(checked(tmp_path, Student(**student), 100).findings) == findings


def test_the_figures_of_three_plain_models(tmp_path):
    knows, letter, memorised = (
        checked(tmp_path / str(n), Student(**student))
        for n, student in enumerate([{"knows": 1}, {"guesses": "C"}, {"memorised": 1}])
    )
    found = [each.findings for each in (knows, letter, memorised)]
    assert found == [("knowledge",), ("one_letter",), ("memorised_letters",)]
    assert (knows.shuffled.difference, knows.shuffled.always_right.value) == (0, 1)
    assert knows.shuffled.interval[0] < 0 < knows.shuffled.interval[1]
    assert (knows.shuffled.same_letter.against, knows.shuffled.old_key) == (1, None)
    assert knows.no_stem.interval[1] < -0.5

    questions = load_questions(MC)
    usual = sum(q.answer == "C" for q in questions) / len(questions)
    at_c = [
        [order[list(q.options).index("C")] == q.answer for order in rotations(q)] for q in questions
    ]
    rotated = sum(sum(hits) / len(hits) for hits in at_c) / len(questions)
    assert letter.shuffled.difference == pytest.approx(rotated - usual)
    assert (letter.shuffled.top_letter, letter.shuffled.always_right.value) == ("C", 0)
    assert letter.shuffled.old_key.difference == 0

    assert memorised.shuffled.original == 1 and memorised.shuffled.old_key.value > 0.95
    assert memorised.shuffled.difference < -0.9
    assert [notice.code for notice in memorised.notices] == ["demo", "finding_memorised_letters"]


def test_lost_replies_widen_an_interval_and_stuck_ones_give_no_figure(tmp_path):
    checked(tmp_path, Student(knows=1))
    run = pb.score(tmp_path).run
    variants = Variants.of(run)
    first, *others = variants.plan.questions

    def figures(**changes):
        return robustness_of(run, replace(variants, **changes))

    unasked = figures(plan=variants.plan.model_copy(update={"questions": others}))
    lost = figures(replies={key: r for key, r in variants.replies.items() if key[0] != first})
    assert lost.shuffled.questions == unasked.shuffled.questions
    share = 1 / len(variants.plan.questions)
    low, high = unasked.shuffled.interval
    widened = ((1 - share) * low - share, (1 - share) * high + share)
    assert lost.shuffled.interval == pytest.approx(widened, abs=1e-5)

    looped = Reply("", "looped", thinking_of("再想想", finished=False))
    stemless = {key: looped for key in variants.replies if key[1].check == "no_stem"}
    stuck = figures(replies={**variants.replies, **stemless})
    assert stuck.shuffled and not stuck.no_stem
    assert "robustness_stuck" in [notice.code for notice in stuck.notices]


@pytest.mark.slow
def test_the_command_resumes_and_its_section_outlives_other_reports(tmp_path, monkeypatch):
    out, student, loads = tmp_path / "out", Student(memorised=1), []
    create = ModelChoice._create
    monkeypatch.setattr(ModelChoice, "_create", lambda *a: loads.append(1) or create(*a))

    def failing(request):
        return error(400) if request.number == 20 else student(request.prompt)

    with chat_server(failing) as server:
        assert "100" in command(server, out, "--sample", 12, "--dry-run").out
        assert not (out.exists() or loads)
        first = command(server, out, "--sample", 12)
        assert (first.code, len(server.requests), len(loads)) == (1, 100, 1)
        assert "1 of 100 questions have no reply" in first.err and "unfinished" in first.out
        partial = json.loads((out / "robustness.json").read_bytes())
        assert (partial["missing"], partial["shuffled"]) == (1, None)  # 1 of 12 is too many
        assert partial["no_stem"]["questions"] == 12
        for _ in range(2):
            done = command(server, out, "--sample", 12)
            assert (done.code, len(server.requests), len(loads)) == (0, 101, 2)
        assert "memorised questions" in " ".join(done.out.split())
        larger = command(server, out, "--sample", 13, "--dry-run").out
        assert "real usage of stored replies: MC 100" in larger
        other = command(server, out, "--sample", 12, "--num_fewshot", 1)
        assert other.code == 2 and "other settings" in other.err

    written = (out / "robustness.json").read_bytes()
    found = json.loads(written)
    assert found["shuffled"]["interval"][0] <= found["shuffled"]["difference"] < -0.8
    assert found["usage"] == {"calls": 88, "input_tokens": 8800, "output_tokens": 880}
    assert (list(found["prompts"]), found["repeats"]) == (["paper", "cot"], None)
    for source, target in [(out, out), (out, tmp_path / "a"), (tmp_path / "a", tmp_path / "b")]:
        assert pediabench("report", source, "--out", target).code == 0
        assert (target / "robustness.json").read_bytes() == written
        assert json.loads((target / "report.json").read_bytes())["robustness"] == found
        assert "Options rotated" in (target / "report.md").read_text("utf-8")
        assert "选项轮换" in (target / "report.html").read_text("utf-8")


def test_no_variant_counts_in_a_score_or_stays_with_another_run(tmp_path):
    out, plain, copy = (tmp_path / name for name in ("out", "plain", "copy"))
    checked(out, Student(knows=1))
    pb.run_model(settings(plain, Student(knows=1), tasks="pediabench_mc"))
    assert pb.score(out).card.types == pb.score(plain).card.types
    assert pb.score([out, plain]).card.robustness == pb.score(out).card.robustness
    with pytest.raises(InputError):
        pb.score(out / "variants.jsonl")

    pb.write_report(out, copy)
    pb.run_model(settings(tmp_path / "other", Student(), tasks="pediabench_mc"))
    pb.write_report(tmp_path / "other", copy)
    assert pb.score(copy).card.robustness is None and not (copy / "robustness.json").exists()

    shutil.copy(out / "variants.jsonl", tmp_path)
    with pytest.raises(InputError, match="would replace its variants"):
        checked(tmp_path, Student())


def test_merged_folders_keep_the_checks_of_both(tmp_path):
    small, large, other = (tmp_path / name for name in ("small", "large", "other"))
    checked(small, lambda _: "A", 4)
    whole = checked(large, lambda _: "A", 8)
    for order in ([small, large], [large, small]):
        merged = pb.score(order).card.robustness
        assert (merged.sample, merged.missing, merged.usage) == (8, 0, whole.usage)

    shutil.copytree(small, other)
    log = other / "variants.jsonl"
    log.write_text(log.read_text("utf-8").replace('"A"', '"B"'), "utf-8")
    with pytest.raises(InputError, match=r"two different replies for \S+ shuffled"):
        pb.score([small, other])


def test_a_whole_run_gains_the_checks_and_a_sample_grows(tmp_path):
    prompts = []

    def model(prompt):
        return prompts.append(prompt) or "A"

    pb.run_model(settings(tmp_path, model))
    before = {name: (tmp_path / name).read_bytes() for name in ("replies.jsonl", "run.json")}
    assert [checked(tmp_path, model, size).sample for size in (4, 8, 2)] == [4, 8, 2]
    run = pb.score(tmp_path).run
    assert len({key for key, _ in Variants.of(run).replies}) == 8
    assert len(prompts) == len(set(prompts)) == len(run.replies) + len(Variants.of(run).replies)
    assert before == {name: (tmp_path / name).read_bytes() for name in before}


def test_a_run_that_lacks_some_of_the_sample_says_so(tmp_path):
    pb.run_model(settings(tmp_path, lambda _: "A", sample=10))
    with pytest.raises(InputError, match=r"no reply to \d+ of the 12 MC questions"):
        checked(tmp_path, lambda _: "A", 12)
    assert checked(tmp_path, lambda _: "A", 1).sample == 1


@pytest.mark.slow
def test_a_model_that_samples_is_asked_again_with_other_seeds(tmp_path):
    def by_seed(request):
        return "ABC"[request.body["seed"] % 3]

    few = ["--sample", 3, "--other-prompts", "none"]
    for name, sampling in {"usual": "temperature=0.7", "own": "temperature=1,seed=4"}.items():
        with chat_server(by_seed) as server:
            assert command(server, tmp_path / name, *few, "--gen_kwargs", sampling).code == 0
        repeats = pb.score(tmp_path / name).card.robustness.repeats
        assert (len(repeats.accuracies), repeats.same_answer.value) == (2, 0)
    with chat_server(lambda _: "A") as server:
        command(server, tmp_path / "greedy", *few, "--repeats", 1)
    assert pb.score(tmp_path / "greedy").card.robustness.repeats.same_answer.value == 1
    assert (
        checked(tmp_path / "mute", lambda _: "不知道", 3, repeats=1).repeats.same_answer.value == 0
    )


def test_a_prompt_that_leaves_no_answer_is_told_from_a_wrong_one(tmp_path):
    student, style = Student(knows=1), tmp_path / "mine.yaml"

    def reply(request):
        return Response("首先", "length") if "再想" in request.prompt else student(request.prompt)

    with chat_server(reply) as server:
        for ending, lost in (("再想", 4), ("请答", 0)):  # an edited prompt is asked anew
            style.write_text(f'mc: "{{question}}\\n{{options}}\\n{ending}"', "utf-8")
            shown = command(server, tmp_path / "out", "--sample", 4, "--other-prompts", style).out
            found = pb.score(tmp_path / "out").card.robustness.prompts["custom"]
            assert (found.unanswered, found.cut_off, found.difference) == (lost, lost, -lost / 4)
            assert found.median_length == 2 or not lost
            assert ("4 were cut off" in shown) == bool(lost)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"tasks": "pediabench_tof"}, {}, "pediabench_mc_ll"),
        ({"tasks": "pediabench_mc_shuffled"}, {}, "gives no PediaBench score"),
        ({"tasks": "pediabench_mc_ll"}, {"repeats": 1}, "the same each time"),
        ({"limit": 3}, {}, "no `limit`"),
        ({"sample": 0}, {}, "`sample` is 0"),
        ({}, {"repeats": -1}, "`repeats` is -1"),
        ({}, {"other_prompts": "papre"}, "no such file"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, changes, options, message):
    with pytest.raises(InputError, match=message):
        pb.run_robustness(replace(settings(tmp_path / "out", str), **changes), **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"format_version": 9}', "Upgrade"),
        ('{"check": "other"}', "line 7: check"),
        ('{"check": "no_stem", "variant": "", "result": {"id": "ID", "reply": "?"}}', "second"),
    ],
)
def test_a_damaged_line_is_named(tmp_path, line, message):
    checked(tmp_path, Student(), 1)
    with (tmp_path / "variants.jsonl").open("a") as file:
        key = json.loads((tmp_path / "replies.jsonl").read_bytes())["id"]
        print(line.replace("ID", key), file=file)
    with pytest.raises(InputError, match=message):
        pb.score(tmp_path)


@pytest.mark.slow
def test_a_local_model_by_likelihood_and_by_sampling(tmp_path):
    from tests.support.tiny_models import saved_model

    model = {"pretrained": saved_model(tmp_path / "model")}
    asked = pb.RunSettings(tmp_path / "ll", "hf", model, "pediabench_mc_ll", sample=2)
    pb.run_robustness(asked)
    card = pb.score(asked.out).card
    assert list(card.robustness.prompts) == ["paper"] and card.calibration[MC].questions == 2
    manifest = asked.out / "run.json"
    stored = manifest.read_text("utf-8")
    manifest.write_text(stored.replace('"chat_template": true', '"chat_template": false'), "utf-8")
    with pytest.raises(InputError, match="other settings"):  # seen only once it has loaded
        pb.run_robustness(asked, other_prompts=[_style(tmp_path)])

    sampling = "temperature=2,max_gen_toks=8"
    asked = pb.RunSettings(tmp_path / "hot", "hf", model, sample=1, gen_kwargs=sampling)
    pb.run_robustness(asked, other_prompts=[])
    run = pb.score(asked.out).run
    again = [reply for (_, way), reply in Variants.of(run).replies.items() if way.check == "repeat"]
    assert len({reply.text for reply in (*run.replies.values(), *again)}) == 3


def _style(folder):
    (folder / "mine.yaml").write_text("mc: '{question} {options}'")
    return folder / "mine.yaml"
