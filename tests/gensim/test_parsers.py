"""Properties of the readers that we wrote: a dialect changes nothing, and damage gets a message."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import causal_gensim as cg
from causal_gensim.formats.models import READERS
from causal_gensim.formats.text import decode, from_inert, inert
from causal_gensim.formats.yaml_text import parse_yaml
from causal_gensim.presets import preset_text
from causal_gensim.recipes.loading import read_recipe
from causal_gensim.tasks.prediction.parsing import parse_features, parse_predictions
from causal_gensim.tasks.registry import recipe_of

NUMBERS = st.integers(-(10**7), 10**7).map(lambda n: (2 * n + 1) / 2**11)


@st.composite
def saved(draw, rows, header, *, headed=None):
    """Rows of numbers as some program would save them."""
    separator = draw(st.sampled_from(",;\t"))
    point = draw(st.sampled_from(".," if separator != "," else "."))
    lines = [separator.join(f"{cell:.11f}".replace(".", point) for cell in row) for row in rows]
    lines.insert(draw(st.integers(0, len(lines))), "")
    if headed or draw(st.booleans()):
        lines = ["My results", ""] * draw(st.booleans()) + [separator.join(header), *lines]
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = ending.join(lines) + ending * draw(st.integers(0, 2))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))


def matrices(width):
    return st.lists(st.lists(NUMBERS, min_size=width, max_size=width), min_size=4, max_size=8)


@given(matrices(1) | matrices(3), st.data())
def test_predictions_survive_any_dialect(rows, data):
    content = data.draw(saved(rows, ["score"] * len(rows[0])))
    try:
        (values,) = parse_predictions([decode(content)], rows=len(rows), widths={1, 3})
    except cg.GensimError as error:
        assert "one number or two" in str(error)
    else:
        assert values.tolist() == rows


@given(matrices(3), st.data())
def test_a_table_survives_any_dialect(tmp_path, rows, data):
    (tmp_path / "t.csv").write_bytes(data.draw(saved(rows, "abc", headed=True)))
    pd.testing.assert_frame_equal(
        cg.read_table(tmp_path / "t.csv"), pd.DataFrame(rows, columns=[*"abc"])
    )


def test_a_row_of_totals_is_no_example(tmp_path):
    (tmp_path / "t.csv").write_text("kind,x\na,1.5\nb,2\nTotal,4\nTotal,7.5\n")
    assert cg.read_table(tmp_path / "t.csv")["x"].tolist() == [1.5, 2, 4]


@given(st.lists(st.integers(1, 99), unique=True), st.sampled_from(["\n", " ", ", ", ";", "\t"]))
def test_a_feature_list_survives_any_layout(features, separator):
    assert parse_features(separator.join(map(str, features)), 99) == features


@given(st.text('0123,.;e- \n"[]xN', max_size=24))
def test_any_text_is_predictions_or_a_message(text):
    with contextlib.suppress(cg.GensimError):
        values = np.vstack(list(parse_predictions([text], rows=2, widths={1, 2})))
        assert len(values) == 2 and np.isfinite(values).all()
    with contextlib.suppress(cg.GensimError):
        assert set(parse_features(text, 20)) <= set(range(1, 21))


@given(st.text('ab12,.;\t \n"', max_size=40))
def test_any_text_is_a_table_or_a_message(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    with contextlib.suppress(cg.GensimError):
        assert cg.read_table(tmp_path / "t.csv").size


WORDS = st.text("abn o:#-'1.", max_size=5) | st.sampled_from(["no", "010", "1e3", "null"])
DATA = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@given(DATA)
def test_yaml_agrees_with_pyyaml_and_json(data):
    assert parse_yaml(yaml.safe_dump(data))[0] == parse_yaml(json.dumps(data))[0] == data


@given(st.text("'=+-@1.a\t"))
def test_text_for_spreadsheets_reads_back(text):
    assert from_inert(inert(text)) == text and not inert(text).startswith(("=", "@"))


@st.composite
def damaged(draw, text):
    """The text with one stretch replaced."""
    start = draw(st.integers(0, len(text)))
    return (
        text[:start]
        + draw(st.text('{}();|,<>/":-0 a\n', max_size=2))
        + text[start + draw(st.integers(0, 6)) :]
    )


@pytest.mark.parametrize("suffix", [".bif", ".net", ".xmlbif", ".xdsl"])
@settings(max_examples=15)
@given(data=st.data())
def test_a_damaged_network_never_loses_an_edge_in_silence(suffix, tmp_path, data):
    from pgmpy import readwrite

    if not (path := tmp_path / "whole").exists():
        wet = cg.Table(
            states=["no", "yes"], parents=["Rain"], probabilities=[[0.75, 0.25], [0.5, 0.5]]
        )
        model = cg.Model(
            {"Rain": cg.Table(states=["no", "yes"], probabilities=[0.25, 0.75]), "Wet": wet}
        )
        getattr(readwrite, f"{suffix[1:].upper()}Writer")(cg.to_pgmpy(model)).write(str(path))
    with contextlib.suppress(cg.GensimError):
        assert (
            READERS[suffix](data.draw(damaged(path.read_text())).encode()).graph.number_of_edges()
            == 1
        )


@given(data=st.data())
def test_a_damaged_recipe_loads_or_names_its_file(tmp_path, data):
    (path := tmp_path / "r.yaml").write_text(data.draw(damaged(preset_text("marti"))))
    try:
        assert recipe_of(read_recipe(path, {}))[1].name
    except cg.GensimError as error:
        assert "r.yaml" in str(error)
