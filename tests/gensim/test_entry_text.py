"""Predictions and feature lists, as other programs write and print them."""

import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from causal_gensim.tasks.prediction.parsing import parse_features, parse_predictions

SCORES = pd.Series(np.linspace(0.0312, 0.9, 12), name="score")
SHUFFLED = SCORES.set_axis([7, 3, 30, 11, 2, 19, 5, 23, 17, 13, 29, 1])


def predictions(text, rows=12, widths=(1, 2)):
    return np.vstack(list(parse_predictions([text], rows=rows, widths=widths)))


@pytest.mark.parametrize(
    "text",
    [
        "5\n10\n11",
        "5 10\n11",
        "[5, 10, 11]",
        str(np.array([5, 10, 11])),
        str(np.array([[5], [10], [11]])),
        '"x"\n5\n10\n11',
        '"V1"\n5\n10\n11',
        "Features of lucas0\n\n5;10;11;;\n",
        '"5","10","11"',
        'Title\n""\nfeature\n5\n10\n11',
        "# Saved on 1 March\n5\n10\n11",
    ],
)
def test_a_list_is_read(text):
    assert parse_features(text, 2000) == [5, 10, 11]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1]  5 10 11", "printout"),
        ("[1] 5", "printout"),
        ("[[1]]\n[1]  5 10", "printout"),
        ("     [,1]\n[1,]    5\n[2,]   10", "printout"),
        (repr(np.array([5, 10, 11])), "printout"),
        (str(np.arange(1, 2000)), "values left out"),
        (str(pd.Series([5, 10], index=[3, 7])), "printout"),
        (str(pd.DataFrame({"feature": [5, 10]}, index=[3, 7])), "table of 2 columns"),
        ("  x\n1 5", "table of 2 columns"),
        ("1 5 40\n2 10 30", "table of 3 columns"),
        ('"x"\n"1" 5', "counts the rows"),
        ('"","x"\n"3",5\n"7",10', "counts the rows"),
        (pd.Series([5], index=[3], name="feature").to_csv(), "counts the rows"),
        (pd.Series([5, 10]).to_csv(index=False), "If it is a header"),
        ("5\n1,024\n7", "thousands separator"),
        ('5,"1,100",7', "thousands separator"),
        ("5;1 100;7", "thousands separator"),
        ("5\n2.000\n7", "thousands separator"),
    ],
)
def test_decoration_is_never_a_feature(text, message):
    with pytest.raises(cg.GensimError, match=message):
        parse_features(text, 2000)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("decimal", [".", ","])
def test_two_columns_as_pandas_saves_them(separator, decimal):
    table = pd.DataFrame({"a": SCORES, "b": 1 - SCORES})
    text = table.to_csv(index=False, sep=separator, decimal=decimal)
    np.testing.assert_array_equal(predictions(text, widths=(1, 2, 4)), table)


def test_ranks_are_predictions():
    ranks = np.random.default_rng(0).permuted(np.tile(np.arange(12), (2, 1)), axis=1).T
    np.testing.assert_array_equal(predictions(str(ranks)), ranks)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCORES.to_csv(header=False), "counts the rows"),
        (SCORES[::-1].to_csv(header=False), "counts the rows"),
        (SCORES.reset_index()[["score", "index"]].to_csv(index=False), "counts the rows"),
        (SHUFFLED.to_csv(), "counts the rows"),
        (SHUFFLED.rename(None).to_csv(), "counts the rows"),
        ("".join(f'"{k}" {x}\n' for k, x in SHUFFLED.items()), "counts the rows"),
        ("".join(f"row{k} {x}\n" for k, x in SCORES.items()), "row names"),
        (SCORES.rename(None).to_csv(index=False), "first line is a header"),
        (str(SCORES), "printout"),
        (str(pd.Series(np.zeros(100))), "values left out"),
        (str(np.zeros(2000)), "values left out"),
        (repr(np.zeros(12)), "printout"),
        ("".join(f"[{k + 1},] {x}\n" for k, x in SCORES.items()), "printout"),
        ("".join(f"{1000 + 50 * k:,}\n" for k in range(12)), "thousands separator"),
        ("".join(f"{1000.5 + 50 * k:,}\n" for k in range(12)), "thousands separator"),
    ],
    ids=lambda text: text[:20],
)
def test_decoration_is_never_a_prediction(text, message):
    with pytest.raises(cg.GensimError, match=message):
        predictions(text)
