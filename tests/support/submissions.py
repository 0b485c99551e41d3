"""Submissions of scripted models, and ways to edit them. They need the `official` fixture."""

import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from pediabench_lm.core.records import WEIGHTED_TYPES, QuestionType
from pediabench_lm.leaderboard.board import build_leaderboard
from pediabench_lm.leaderboard.board_grades import GRADES_FOLDER, BoardGrades, BoardJudge
from pediabench_lm.leaderboard.eligibility import official_data, official_questions
from pediabench_lm.leaderboard.intake import take_in
from pediabench_lm.leaderboard.packing import pack_run
from pediabench_lm.leaderboard.submission import ANSWERS, MANIFEST, Contents, with_fingerprints
from pediabench_lm.scoring.weights import DifficultyTable, PanelModel
from tests.support.runs import scripted_run


@cache
def graded_run(name="scripted", skill=0.7):
    return scripted_run(name, skill, graded=True)


@cache
def made_up_table():
    """A panel of 20, in which the questions take every count in turn."""
    ids = official_questions(WEIGHTED_TYPES)
    return DifficultyTable(
        data=official_data(WEIGHTED_TYPES),
        panel=[PanelModel(name=f"/home/me/panel-{n}", accuracy=0.5) for n in range(20)],
        warnings=["Near chance: /home/me/panel-3."],
        models_right={key: number % 21 for number, key in enumerate(ids)},
    )


@cache
def _packed_files(name, skill, weighted, objective_only):
    run = replace(graded_run(name, skill), table=made_up_table() if weighted else None)
    with tempfile.TemporaryDirectory() as folder:
        pack_run(run, name, folder, objective_only=objective_only)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def submission(folder, name="scripted", skill=0.7, *, weighted=False, objective_only=False):
    folder.mkdir(parents=True)
    for file_name, content in _packed_files(name, skill, weighted, objective_only).items():
        (folder / file_name).write_bytes(content)
    return folder


def asked_with(run, types=QuestionType, **fields):
    """A run whose setups of some types have these fields."""
    setups = run.provenance.setups
    changed = {kind: setups[kind].model_copy(update=fields) for kind in types}
    return replace(run, provenance=run.provenance.model_copy(update={"setups": setups | changed}))


def graded_board(folder, waiting=(), **options):
    """A leaderboard whose judge happened to give each entry the grades that it came with."""
    intake = take_in([folder])
    for name, run in intake.runs:
        if run.provenance.judge and name not in waiting:
            judge = BoardJudge(identity=run.provenance.judge, check=run.provenance.judge_check)
            grades = BoardGrades(intake.home / GRADES_FOLDER, judge)
            grades.add(name, run, run.grades_given)
            grades.appoint()
    return build_leaderboard(intake, **options)


def contents_of(folder):
    lines = (folder / ANSWERS).read_bytes().splitlines()
    return Contents(json.loads((folder / MANIFEST).read_bytes()), list(map(json.loads, lines)))


def edit(folder, change, *, forge=False):
    """Apply `change(manifest, answers)`. A forger also computes the fingerprints again."""
    contents = contents_of(folder)
    change(contents.manifest, contents.answers)
    contents = with_fingerprints(contents) if forge else contents
    (folder / MANIFEST).write_bytes(json.dumps(contents.manifest).encode())
    (folder / ANSWERS).write_bytes("\n".join(map(json.dumps, contents.answers)).encode())
    return folder


def line(answers, question_id):
    return next(answer for answer in answers if answer["id"] == question_id)
