"""The types of a context's settings, and its size."""

import json

import pytest
import yaml

import causal_gensim as cg
from causal_gensim.benching.contexts import load_context
from causal_gensim.components.loading import load_component
from causal_gensim.formats import yaml_text
from causal_gensim.formats.yaml_text import parse_yaml

SPELLINGS = "no", "Yes", "off", "'no'", '"true"', '"1.10"', "1.10", "'7'", "7", "+7", "1_000"
SPELLINGS += ".inf", "Null", "word", "!!str 1.5", "[no, '1.10']", "{deep: [0.5, '0.5']}"


def settings(folder, *, context="{}", config="{}"):
    (folder / "m.py").touch()
    (folder / "config.yaml").write_text(f"type: model\npath: m.py\nhyperparameters: {config}")
    (folder / "c.yaml").write_text(
        f"task: static\ndatasets: d\nmodels: [{{path: ., hyperparameters: {context}}}]"
    )
    (model,) = load_context(folder / "c.yaml")[0].models
    return load_component("model", ".", folder, None).settings(model.hyperparameters)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_hyperparameter_has_the_type_that_pyyaml_gives_it(spelling, tmp_path):
    expected = json.dumps({"prune": yaml.safe_load(spelling)})
    assert json.dumps(settings(tmp_path, context=f"{{prune: {spelling}}}")) == expected
    assert json.dumps(settings(tmp_path, config=f"{{prune: {{value: {spelling}}}}}")) == expected


def test_a_declared_type_comes_first(tmp_path):
    config = "{a: {data: string, value: no}, b: {data: string}, c: {data: decimal, value: 1}}"
    found = settings(tmp_path, config=config, context="{b: 1.10}")
    assert json.dumps(found) == '{"a": "no", "b": "1.10", "c": 1.0}'
    assert settings(tmp_path, context="{rate: 1e-3}") == {"rate": 0.001}
    with pytest.raises(cg.GensimError, match="code: YAML readers differ on 010"):
        settings(tmp_path, context="{code: 010}")


def test_states_stay_plain_text_even_if_a_hyperparameter_shares_them():
    data = parse_yaml("states: &both [no, 010, 1.10]\nhyperparameters: {x: *both}")[0]
    assert [(type(s), s) for s in data["states"]] == [(str, "no"), (str, "010"), (str, "1.10")]
    assert data["hyperparameters"]["x"][0].typed() is False


def test_swept_values_are_reported_as_the_recipe_takes_them(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "task: static\nmodels: correlation\nmetrics: shd\ndatasets:\n"
        "- recipe: lucas\n"
        "  set: {train_rows: 50, test_sets: [{rows: 5}]}\n"
        "  sweep: {name: ['1.10'], test_sets.0.disclosed: [no], train_rows: [1e2]}"
    )
    row = cg.bench(tmp_path / "c.yaml", tmp_path / "out").iloc[0]
    assert [row["name"], row["test_sets.0.disclosed"], row["train_rows"]] == ["1.10", False, 100]


@pytest.mark.parametrize(
    "keys",
    [
        {"datasets": [{"recipe": "lucas", "seeds": 60_000}], "models": ["pc", "correlation"]},
        {"datasets": [{"recipe": "lucas", "seeds": 60_000}, {"recipe": "lucap", "seeds": 60_000}]},
        {"datasets": [{"recipe": "lucas", "seeds": 30_000, "environments": "all"}]},
        {"datasets": [{"recipe": "lucas", "seeds": 40_000}], "task": "prediction"},
        {"datasets": [{"recipe": "lucas", "seeds": 400, "sweep": {"seed": list(range(300))}}]},
    ],
)
def test_120_000_runs_are_refused_before_anything_is_built(keys, tmp_path, monkeypatch):
    monkeypatch.delattr("causal_gensim.benching.datasets.build")
    (tmp_path / "c.yaml").write_text(yaml.safe_dump({"task": "static", "models": "pc"} | keys))
    with pytest.raises(cg.GensimError, match="limit of 100,000 runs"):
        cg.bench(tmp_path / "c.yaml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("piece", "times"), [("1,", 2), ("[1],", 1), ("- 1\n", 2), ("- a: 1\n", 1)]
)
def test_an_oversized_yaml_is_refused_unparsed(piece, times, monkeypatch):
    monkeypatch.delattr(yaml_text, "_Reader")
    with pytest.raises(cg.GensimError, match="2,000,000 values"):
        parse_yaml(piece * 1_000_001 * times)


def test_aliases_count_in_depth_and_are_copies():
    lines = [f"a{k + 1}: &a{k + 1} [*a{k}]" for k in range(40)]
    data = parse_yaml("\n".join(["a0: &a0 [1]", *lines[:30]]))[0]
    assert data["a1"] == [[1]] and data["a1"][0] is not data["a0"]
    with pytest.raises(cg.GensimError, match="32 levels"):
        parse_yaml("\n".join(["a0: &a0 [1]", *lines]))
