import gzip

import numpy as np
import pandas as pd
import pytest

import causal_gensim as cg
from causal_gensim.formats import tables

ROWS = range(30)
TABLE = pd.DataFrame(
    {
        "Weight": [np.nan if k == 3 else 1000.25 + k * k % 17 / 2 for k in ROWS],
        "Visits": [float(k * 7 % 23) for k in ROWS],
        "Drug": pd.Categorical([["None", "a; b", "c, d", None][k % 4] for k in ROWS]),
        "Ill": pd.Categorical([k % 2 for k in ROWS]),
    }
)
CLEAN = TABLE.to_csv(index=False)
HABITS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "european": TABLE.to_csv(index=False, sep=";", decimal=","),
    "decimal commas in quotes": TABLE.to_csv(index=False, decimal=","),
    "thousands": TABLE.to_csv(index=False, float_format="{:,.2f}".format),
    "title": "Survey of 2024\nExported today,,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n \n\n", 3) + ",,,\n",
    "padded": TABLE.to_csv(index=False, sep="|").replace("|", " | "),
    "question marks": TABLE.to_csv(index=False, na_rep="?"),
    "NA": TABLE.to_csv(index=False, na_rep="NA"),
    "index": TABLE.to_csv(),
    "R's row names": TABLE.to_csv(index_label=False),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "ids and dates": TABLE.assign(
        patient_id=[k * 37 % 101 for k in ROWS],
        code=[f"P{k}" for k in ROWS],
        iso=[f"2024-01-{k % 9 + 1:02}" for k in ROWS],
        seen=[f"{k % 9 + 1}/1/2024" for k in ROWS],
    ).to_csv(index=False),
}


def same(frame):
    pd.testing.assert_frame_equal(frame, TABLE)
    return True


@pytest.mark.parametrize("habit", HABITS)
def test_text_as_people_save_it(habit, tmp_path):
    (tmp_path / "t.csv").write_bytes(HABITS[habit].encode())
    assert same(cg.read_table(tmp_path / "t.csv"))


def test_other_containers(tmp_path):
    (tmp_path / "t.TSV.gz").write_bytes(gzip.compress(HABITS["tabs"].encode()))
    TABLE.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        TABLE.to_excel(book, index=False, startrow=2, startcol=1)
        book.sheets["Sheet1"]["A1"] = "Survey"
    assert all(same(cg.read_table(path)) for path in (*tmp_path.iterdir(), TABLE))


def test_challenge_data_brings_its_targets(lucas_release):
    table = cg.read_table(lucas_release.path / "public/lucas0_train.data")
    assert np.array_equal(table.astype(int), np.column_stack(lucas_release.train()))
    assert table.columns[-1] == "target"


def test_a_row_id_is_left_out_with_a_warning_unless_it_is_given_a_type(caplog):
    table = TABLE.assign(row=ROWS)
    assert "row" not in cg.read_table(table)
    assert "row IDs: row" in caplog.text
    typed = cg.read_table(table, types={"ROW": "integer", "ill": "continuous", "Drug": "ignore"})
    assert typed.dtypes.to_dict() == dict.fromkeys(["Weight", "Visits", "Ill", "row"], np.float64)


@pytest.mark.parametrize(
    ("text", "message", "options", "first"),
    [
        ('a,b\n"1,234",x\n"2,500",y\n', "option decimal", {"decimal": ","}, 1.234),
        ("1.5,2\n2.5,3\n3.5,3\n", "option header", {"header": 0}, 1.5),
        (
            CLEAN.replace("1000.25", "n.d.", 1).replace("1000.75", "1.1", 1),
            "'n.d.' in data row 1",
            {"missing": ["n.d."]},
            np.nan,
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(
    text, message, options, first, tmp_path
):
    (path := tmp_path / "t.csv").write_text(
        text + "".join(f"{k}.5,1,None,0\n" for k in range(9)) * ("missing" in options)
    )
    with pytest.raises(cg.GensimError, match=message):
        cg.read_table(path)
    np.testing.assert_equal(cg.read_table(path, **options).iloc[0, 0], first)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CLEAN + "1,2\n", "line 32 has 2 cells"),
        ("t.csv", CLEAN.replace("Visits", "Weight"), "'Weight' appears 2 times"),
        ("t.csv", CLEAN.replace("1000.25", "inf", 1), "infinite"),
        ("t.csv", "", "no rows"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "a,b\n" * 300, "limit"),
        ("t.xlsx", CLEAN, "not a whole xlsx"),
        ("t.parquet", CLEAN, "not a whole Parquet"),
    ],
)
def test_a_bad_file_is_refused(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    (tmp_path / name).write_text(content)
    with pytest.raises(cg.GensimError, match=f"{name}: .*{message}"):
        cg.read_table(tmp_path / name)


def test_a_graph_can_come_from_an_edge_list(gensim, tmp_path):
    (tmp_path / "g.csv").write_text("Effect;Cause\nb;a\n\nc;b\n")
    assert gensim("build", "random", "--set", "random.graph=g.csv", "--set", "target=b").status == 0
    assert set(cg.open_release("datasets_out/random").model.graph.edges) == {("a", "b"), ("b", "c")}
