"""A new kind of task needs no change to the source: here is a whole one, guessing a coin's bias."""

import json
import runpy
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import causal_gensim as cg
from causal_gensim.formats import croissant
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases.jobs import Job, JobResult
from causal_gensim.reports.findings import finding
from causal_gensim.reports.pages import Section
from causal_gensim.tasks import base, registry
from support import SECRET_SEED

TOSSES, BIAS = "public/tosses.txt", "private/bias.txt"


class CoinRecipe(Recipe):
    tosses: int


class CoinPlan(NamedTuple):
    recipe: CoinRecipe
    bias: float
    model = None
    records = {}

    def check(self):
        pass

    def text(self):
        heads = np.random.default_rng(self.recipe.seed).random(self.recipe.tosses) < self.bias
        return "".join(f"{int(head)}\n" for head in heads)


class Coin:
    KEYS = CoinRecipe
    RANKING = base.Ranking("error", higher_is_better=False)

    def claims(self, draft):
        return draft.get("tosses") is not None

    def plan(self, recipe, origin):
        return CoinPlan(recipe, np.random.default_rng([recipe.seed, 1]).random())

    def write(self, plan, runner):
        def toss(plan, job, folder):
            (folder / "public").mkdir()
            (folder / TOSSES).write_text(plan.text())
            return JobResult(None)

        runner.run(toss, [Job("tosses", 0, plan.recipe.tosses)])
        said = {"name": plan.recipe.name, "seed": plan.recipe.seed, "data_format": "text"}
        said |= {"task": {"kind": "coin", "target": None}, "sets": {}}
        runner.finish({BIAS: repr(plan.bias), "public/README.md": "Guess the bias."}, said)

    def describe(self, release):
        return ["A coin was tossed."]

    def faults(self, release, planner):
        if release.file(TOSSES).read_text() != self.plan(*base.stored_recipe(release, self)).text():
            yield "These are other tosses."

    def score(self, release, source):
        return self.hosted_scores(release.file(BIAS).parent, source)

    def standing(self, release, source):
        return base.Standing(self.score(release, source)["error"], {})

    def printout(self, scores):
        return [[dict(scores)]]

    def assess(self, release, options):
        faults = ["Toss more."] if len(np.loadtxt(release.file(TOSSES))) < 100 else []
        return base.Assessment([finding("size", faults, "Enough.")], {}, "", [Section("Coin")])

    def tables(self, figures):
        return []

    def baselines(self, release):
        return ["all"]

    def write_baseline(self, release, name, folder):
        (folder / "guess.txt").write_text(str(np.loadtxt(release.file(TOSSES)).mean()))

    def columns(self, release):
        return {"error": base.Column("error", higher_is_better=False)}

    def write_reference(self, release, folder):
        (folder / "bias.txt").write_bytes(release.file(BIAS).read_bytes())

    def hosted_scores(self, reference, entry):
        return {"error": abs(np.loadtxt(entry / "guess.txt") - np.loadtxt(reference / "bias.txt"))}

    def record(self, release, planner, folder):
        return croissant.Contents([], {}, croissant.INVENTED, "guessing", keeps_test_data=False)


@pytest.fixture
def registered():
    parts = ("planner", "writer", "verifier", "scorer", "auditor", "host", "recorder")
    registry.TASKS.insert(
        0, task := registry.Task("a coin", ("coin",), dict.fromkeys(parts, Coin()))
    )
    yield
    registry.TASKS.remove(task)


def test_every_workflow_serves_a_task_that_it_has_never_seen(registered, gensim):
    Path("coin.yaml").write_text(f"tosses: 50\nseed: {SECRET_SEED}")
    assert gensim("build", "coin.yaml", "-o", "R").out == "A coin was tossed.\n"
    assert "does not apply to a coin" in gensim("build", "coin.yaml", "--set", "target=A").err
    assert cg.verify("R") == []
    assert "Warnings: size." in gensim("audit", "R", "--baselines", "entries").out

    bias, share = np.loadtxt(f"R/{BIAS}"), np.loadtxt(f"R/{TOSSES}").mean()
    assert cg.score("R", "entries/all") == {"error": abs(share - bias)}
    Path("entries/oracle").mkdir()
    Path("entries/oracle/guess.txt").write_text(str(bias))
    board = cg.rank("R", "entries")["releases"]["coin"]["ranked"]
    assert [row["entrant"] for row in board] == ["oracle", "all"]

    record = json.loads(cg.export_croissant("R", "record").read_text())
    assert {file["name"] for file in record["distribution"]} == {"public/README.md", TOSSES}
    phase = cg.export_codabench("R", "bundle") / "development"
    Path("input").mkdir()
    (phase / "reference_data").rename("input/ref")
    Path("entries/all").rename("input/res")
    runpy.run_path(str(phase / "scoring_program/score.py"))["main"](Path("input"), Path("output"))
    assert json.loads(Path("output/scores.json").read_text()) == {"error": abs(share - bias)}
    for lacking in (lambda: cg.run("R", "code"), lambda: cg.export_causalbench("R", "zips")):
        with pytest.raises(cg.GensimError, match="the release is a coin, which"):
            lacking()
