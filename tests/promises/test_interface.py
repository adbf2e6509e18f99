"""The first promise: each name, argument, flag and key that the released docs show still works.

interface.txt lists them. A line leaves it only with an upgrade step in CHANGELOG.md.
"""

import functools
import inspect
import json
import re
from pathlib import Path

import pytest

import causal_gensim as cg

LINES = (Path(__file__).parent / "interface.txt").read_text().splitlines()


def starting(*words):
    return pytest.mark.parametrize("line", [line for line in LINES if line.startswith(words)])


@starting("cg.")
def test_a_function_takes_its_arguments(line):
    name, _, arguments = line.removesuffix(")").partition("(")
    thing = functools.reduce(getattr, name.split(".")[1:], cg)
    if "(" in line:
        positional, _, keywords = (re.findall(r"\w+", part) for part in arguments.partition("*"))
        signature = inspect.signature(thing)
        own = ["self"] if "self" in signature.parameters else []
        bound = signature.bind(*own, *positional, **dict.fromkeys(keywords))
        assert all(bound.arguments[name] == name for name in positional)


@starting("gensim ")
def test_a_command_takes_its_flags(line, gensim):
    words = line.split()[1:]
    done = gensim(*(word for word in words if not word.startswith("-")), "--help")
    assert done.status == 0
    assert {word for word in words if word.startswith("-")} <= set(re.findall(r"-[\w-]+", done.out))


@starting("presets:")
def test_each_preset_is_listed(line, gensim):
    assert set(line.split()[1:]) <= {
        row.split()[0] for row in gensim("list").out.splitlines() if row
    }


LISTS = ("test_sets", "experiments", "clamps", "datasets", "models", "metrics")


@starting("recipe", "context")
def test_a_file_takes_its_keys(line, tmp_path):
    """Keys are checked in order, so the first unknown one must be the one that is planted last."""
    place, keys = line.split(": ")
    kind, *sections = place.split(".")
    data = dict.fromkeys([*keys.split(), "planted"])
    for section in reversed(sections):
        data = {section: [data] if section in LISTS else data}
    if kind == "context":
        data = {"task": "static", "datasets": ["a"], "models": ["b"]} | data
    (path := tmp_path / "file.yaml").write_text(json.dumps(data))
    with pytest.raises(cg.GensimError, match="unknown key 'planted'"):
        (cg.build if kind == "recipe" else cg.bench)(path, tmp_path / "out")
