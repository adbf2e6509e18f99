"""What is kept for good: the interface, and the files of each released format version.

Extend interface.txt when the interface grows. Never change or rebuild a stored release.
"""

import json
import runpy
import shutil
import typing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
import yaml
from pydantic import BaseModel

import causal_gensim as cg
from causal_gensim.benching.contexts import Context
from causal_gensim.cli import app
from causal_gensim.formats.frames import read_frames
from causal_gensim.formats.readers import read_cells
from causal_gensim.presets import preset_names
from causal_gensim.recipes.schema import Recipe
from support import ROOT, contents

HERE = Path(__file__).parent
STORED = sorted(path.parents[1] for path in HERE.glob("version-*/*/private/manifest.json"))
API = runpy.run_path(str(ROOT / "docs/api.py"))


def commands(name, command):
    if hasattr(command, "commands"):
        for own, part in command.commands.items():
            yield from commands(f"{name} {own}", part)
    if command.params:
        flags = ("/".join([*p.opts, *p.secondary_opts]) for p in command.params)
        yield " ".join([name, *flags])


def sections(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in typing.get_args(annotation):
        yield from sections(part)


def keys(name, section):
    defaults = {key: field.default for key, field in section.model_fields.items()}
    plain = (str, int, float, tuple)
    yield f"{name}: " + " ".join(
        f"{k}={v}" if isinstance(v, plain) else k for k, v in defaults.items()
    )
    for key, field in section.model_fields.items():
        for inner in sections(field.annotation):
            yield from keys(f"{name}.{key}", inner)


def interface():
    for name in cg.__all__:
        yield f"cg.{name}{API['signature'](thing := getattr(cg, name))}"
        for member, part in API["members"](thing).items():
            yield f"cg.{name}.{member}{API['signature'](part)}"
    yield from commands("gensim", typer.main.get_command(app))
    yield f"presets: {' '.join(preset_names())}"
    yield from keys("recipe", Recipe)
    yield from keys("context", Context)


def test_the_interface_is_the_pinned_one():
    assert list(interface()) == (HERE / "interface.txt").read_text().splitlines()


def test_the_api_reference_is_current():
    assert (ROOT / "docs/api.md").read_text() == API["reference"](), "Run `make docs`."
    assert all(f"### {name}\n" in API["reference"]() for name in cg.__all__)


def values(path):
    return read_frames(path) if path.name[0] in "XY" else np.concatenate(list(read_cells(path)))


@pytest.mark.parametrize("folder", STORED, ids=lambda path: f"{path.parent.name}-{path.name}")
class TestStoredRelease:
    def test_it_opens_and_verifies(self, folder):
        assert cg.verify(folder) == []

    def test_it_gives_its_scores(self, folder):
        expected = json.loads((folder / "scores.json").read_text())
        scores = cg.score(folder, folder / "entry")
        flat = [
            pd.json_normalize(result).iloc[0].explode().dropna() for result in (expected, scores)
        ]
        # The mean of a few random graphs depends on NumPy's generator.
        kept = [key for key in flat[0].index.unique() if not key.startswith("random.")]
        assert flat[1][kept].tolist() == pytest.approx(flat[0][kept].tolist())

    def test_it_rebuilds_to_the_same_data(self, folder, tmp_path):
        rebuilt = cg.build(folder / "private/recipe.yaml", tmp_path / "again").path
        for name in cg.open_release(folder).manifest["files"]:
            if name.endswith((".h5", ".parquet")):
                np.testing.assert_array_equal(values(rebuilt / name), values(folder / name))
            elif not name.endswith((".md", ".png", ".gif", ".yaml", ".json", ".py", ".sh")):
                assert (rebuilt / name).read_bytes() == (folder / name).read_bytes(), name


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("version-*/*/sample.csv")), ids=lambda p: p.parent.name
)
def test_a_stored_model_and_seed_give_the_same_rows(path, gensim):
    model = next(path.parent.rglob("model.json"))
    assert gensim("sample", model, "-n", 5, "--seed", 7, "-o", "sample.csv").status == 0
    assert Path("sample.csv").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "opener"),
    [
        ("manifest.json", lambda root: cg.open_release(root.parent)),
        ("model.json", lambda root: cg.load_model(root / "model.json")),
        ("recipe.yaml", lambda root: cg.build(root / "recipe.yaml", root / "out")),
        ("probes.json", lambda root: cg.build(root / "recipe.yaml", root / "out")),
    ],
)
def test_a_newer_format_asks_for_an_upgrade(name, opener, tmp_path):
    root = shutil.copytree(HERE / "version-1/lucap/private", tmp_path / "private")
    data = yaml.safe_load(contents(root)[name]) | {"format_version": 2}
    (root / name).write_text(json.dumps(data))
    with pytest.raises(cg.GensimError, match="Upgrade causal-gensim"):
        opener(root)
