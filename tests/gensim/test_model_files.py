import gzip
import json
import pickle
import re

import numpy as np
import pytest
from pgmpy import readwrite

import causal_gensim as cg
from causal_gensim.formats import models, network_text
from support import real

BIF = """network "a variable network" {
  property probability = "high; very";
}
variable Age {
  type discrete [ 3 ] { <5, None, NA };
  property position = (10, 20) ;
}
variable age { type discrete [ 2 ] { 1, 0 }; } // Not the same variable.
/* A comment
   with a { brace. */
variable Out {
  type discrete [ 2 ] { very low, high };
}
probability ( Age ) {
  table 0.2, 0.3, 0.5;
}
probability ( age ) { table 2.5e-1 0.75 ; }
probability ( Out | Age,
              age ) {
  (NA, 0) 0.6, 0.4;
  (<5, 1) 0.1, 0.9;
  default 0.5, 0.5;
  (None, 0) 0.3, 0.7;
}"""
NET = """% A comment on a node or two
net { name = "x"; }
node Age { label = "the node Age {%}"; states = ("<5" "None" "NA"); }
discrete node age { states = ("1" "0"); }
node Out { states = ("very low" "high"); }
potential (Out | Age age) { data = (((0.1 0.9) % Age=<5 age=1
  (0.5 0.5)) ((0.5 0.5) (0.3 0.7)) ((0.5 0.5) (0.6 0.4))); }
potential (Age) { data = (0.2 0.3 0.5); }
potential (age |) { data = (0.25 0.75); experience = (4); }"""
XMLBIF = """<?xml version="1.0"?><BIF VERSION="0.3"><NETWORK>
<VARIABLE TYPE="nature"><NAME> Age </NAME><OUTCOME>&lt;5</OUTCOME><OUTCOME>None</OUTCOME>
<OUTCOME>NA</OUTCOME><PROPERTY>no equals sign</PROPERTY></VARIABLE>
<VARIABLE><NAME>age</NAME><OUTCOME>1</OUTCOME><OUTCOME>0</OUTCOME></VARIABLE>
<VARIABLE><NAME>Out</NAME><OUTCOME>very low</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<DEFINITION><FOR>Age</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
<DEFINITION><FOR>age</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>Out</FOR><GIVEN>Age</GIVEN><GIVEN>age</GIVEN>
<TABLE>0.1 0.9 0.5 0.5 0.5 0.5
0.3 0.7 0.5 0.5 0.6 0.4</TABLE></DEFINITION></NETWORK></BIF>"""
XDSL = """<smile id="x"><nodes>
<cpt id="Age"><state id="&lt;5"/><state id="None"/><state id="NA"/>
<probabilities>0.2 0.3 0.5</probabilities></cpt>
<cpt id="age"><state id="1"/><state id="0"/><probabilities> 0.25  0.75 </probabilities></cpt>
<cpt id="Out"><state id="very low"/><state id="high"/><parents>Age age</parents>
<probabilities>0.1 0.9 0.5 0.5 0.5 0.5
0.3 0.7 0.5 0.5 0.6 0.4</probabilities></cpt></nodes></smile>"""
TEXTS = {"bif": BIF, "net": NET, "xmlbif": XMLBIF, "xdsl": XDSL}
EXPECTED = cg.Model(
    {
        "Age": cg.Table(states=["<5", "None", "NA"], probabilities=[0.2, 0.3, 0.5]),
        "age": cg.Table(states=["1", "0"], probabilities=[0.25, 0.75]),
        "Out": cg.Table(
            states=["very low", "high"],
            parents=["Age", "age"],
            probabilities=[[0.1, 0.9], [0.5, 0.5], [0.5, 0.5], [0.3, 0.7], [0.5, 0.5], [0.6, 0.4]],
        ),
    }
)


@pytest.mark.parametrize("suffix", TEXTS)
def test_labels_and_numbers_survive_each_dialect(suffix, tmp_path):
    text = TEXTS[suffix]
    files = {
        f"plain.{suffix}": text.encode(),
        f"WINDOWS.{suffix.upper()}": text.replace("\n", "\r\n").encode("utf-8-sig"),
        f"packed.{suffix}.gz": gzip.compress(text.encode()),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert cg.load_model(tmp_path / name) == EXPECTED


@pytest.mark.parametrize("suffix", TEXTS)
def test_what_pgmpy_writes_is_read_back(suffix, tmp_path):
    model = cg.load_model(real("networks/insurance.bif.gz"))
    getattr(readwrite, f"{suffix.upper()}Writer")(cg.to_pgmpy(model)).write(
        tmp_path / f"m.{suffix}"
    )
    loaded = cg.load_model(tmp_path / f"m.{suffix}")
    assert set(loaded.graph.edges) == set(model.graph.edges)
    for name, table in model.mechanisms.items():
        assert loaded.mechanisms[name].parents == table.parents
        # pgmpy's NET writer rounds to four decimals.
        assert np.allclose(loaded.mechanisms[name].probabilities, table.probabilities, atol=1e-4)


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        ("bif", "0.3, 0.7", "0.3, 0.6", "line 18: variable 'Out'.*Age=None, age=0 sum to 0.9"),
        ("bif", "0.3, 0.7;\n}", "0.3, 0.7;", "line 18: .* braces"),
        ("bif", "(NA, 0)", "(NAA, 0)", "line 18: .*Did you mean 'NA'"),
        ("bif", "(NA, 0)", "(None, 0)", "given twice"),
        ("bif", "default 0.5, 0.5;", "", r"no row for \(<5, 0\)"),
        ("bif", "0.6, 0.4", "0,6, 0,4", "decimal point"),
        ("bif", "Out | Age,", "Out | Agee,", "unknown variable 'Agee'"),
        ("bif", "probability ( age )", "probability ( Age )", "two tables"),
        ("bif", "probability ( age ) { table 2.5e-1 0.75 ; }", "", "'age' has no probability"),
        ("bif", "[ 2 ] { very", "[ 3 ] { very", "line 11: .*declares 3 states but lists 2"),
        ("bif", "Out | Age,", "Out, Age |", r"line 18: .*Write \(child \| parents"),
        ("bif", "{ <5,", "{ <\x015,", "line 4: .*control character"),
        ("net", "0.5)) ((0.5 0.5) (0.3 0.7)) ((", "0.5) (0.5 0.5)) ((0.3 0.7) (", "brackets"),
        ("net", "data = (0.2 0.3 0.5);", "model_nodes = ();", "line 8: .*has no data"),
        ("xmlbif", "0.25 0.75", "0.25 0.7", "line 7: variable 'age'.*sum to 0.95"),
        ("xdsl", " 0.25  0.75 ", "1", "line 4: variable 'age': expected 2"),
        ("net", "discrete node", "continuous node", "line 4: .*Only discrete"),
        ("net", "(0.2 0.3 0.5)", "(0.5 0.5)", "expected 3"),
        ("xmlbif", '"nature"', '"decision"', "decision node"),
        ("xmlbif", "</BIF>", "", "not valid XML"),
        ("xdsl", "</nodes>", '<noisymax id="N"/></nodes>', "'N': it is a noisymax node"),
        ("xdsl", "<smile", '<!DOCTYPE s [<!ENTITY a "b">]><smile', "entities"),
    ],
)
def test_a_damaged_network_is_refused_with_its_place(suffix, old, new, message, tmp_path):
    path = tmp_path / f"bad.{suffix}"
    path.write_text(TEXTS[suffix].replace(old, new))
    with pytest.raises(cg.GensimError, match=rf"bad\.{suffix}: .*{message}"):
        cg.load_model(path)


def read(tmp_path, suffix, text):
    (tmp_path / f"m.{suffix}").write_text(text)
    return cg.load_model(tmp_path / f"m.{suffix}")


def test_bifxml_is_xmlbif(tmp_path):
    assert read(tmp_path, "bifxml", XMLBIF) == EXPECTED


def test_a_hugin_class_is_read_but_no_instance_in_it(tmp_path):
    inner = NET.replace('net { name = "x"; }', 'inputs = (); HR_Desc = "a; {b}";')
    text = f"class Whole\n{{\n{inner}\nnode_size = (80 40);\n}} % class Whole\n"
    assert read(tmp_path, "net", text) == EXPECTED
    with pytest.raises(cg.GensimError, match="line 6: cannot read 'instance"):
        read(tmp_path, "net", text.replace("discrete node age", "instance I : Part ()"))


def test_in_old_javabayes_files_the_own_state_varies_slowest(tmp_path):
    text = XMLBIF.replace("DEFINITION", "PROBABILITY").replace("OUTCOME", "VALUE")
    text = text.replace('<?xml version="1.0"?>', '<?XML VERSION="1.0"?>\n')
    text = text.replace("0.1 0.9 0.5 0.5 0.5 0.5", "0.1 0.5 0.5 0.3 0.5 0.6")
    text = text.replace("0.3 0.7 0.5 0.5 0.6 0.4", "0.9 0.5 0.5 0.7 0.5 0.4")
    assert read(tmp_path, "xml", text) == EXPECTED


def test_in_pyagrums_xdsl_the_first_parent_varies_fastest(tmp_path):
    mark = '</nodes><extensions><genie version="1.0" app="aGrUM 3.3.1"/></extensions>'
    text = XDSL.replace("</nodes>", mark)
    assert read(tmp_path, "xdsl", text.replace("aGrUM", "GeNIe")) == EXPECTED
    text = text.replace("0.3 0.7 0.5 0.5 0.6 0.4", "0.5 0.5 0.3 0.7 0.6 0.4")
    assert read(tmp_path, "xdsl", text) == EXPECTED


@pytest.mark.parametrize("suffix", TEXTS)
def test_rounded_thirds_are_read_and_saved_as_typed(suffix, tmp_path):
    model = read(tmp_path, suffix, re.sub(r"0.2,? 0.3,? 0.5", "0.333 0.333 0.333", TEXTS[suffix]))
    assert cg.to_pgmpy(model).get_cpds("Age").values == pytest.approx([1 / 3] * 3)
    cg.save_model(model, tmp_path / "m.json")
    assert cg.load_model(tmp_path / "m.json") == model


def test_a_stored_model_with_control_characters_opens_and_works(tmp_path):
    text = models.model_text(EXPECTED).replace('"Age"', r'"A\rge"').replace('"NA"', r'"N\rA"')
    model = read(tmp_path, "json", text)
    held = pickle.loads(pickle.dumps(model.do({"A\rge": "N\rA", "Out": cg.Randomize()})))
    assert held.sample(3, seed=0)["A\rge"].tolist() == ["N\rA"] * 3
    assert models.model_text(model) == text
    assert read(tmp_path, "json", models.model_text(held)) == held


def test_a_gaussian_file_loses_no_node(tmp_path):
    cpd = {"coefficients": {"(Intercept)": [0]}, "variance": [1], "parents": []}
    data = {"nodes": ["A"], "arcs": [], "cpds": {"A": cpd, "B": cpd}}
    with pytest.raises(cg.GensimError, match="'B' is in cpds or arcs but not in nodes"):
        read(tmp_path, "json", json.dumps(data))


def test_a_deterministic_xdsl_node_is_kept(tmp_path):
    node = (
        '<deterministic id="D"><state id="a"/><state id="b"/><parents>age</parents>'
        "<resultingstates>b a</resultingstates></deterministic></nodes>"
    )
    (tmp_path / "m.xdsl").write_text(XDSL.replace("</nodes>", node))
    table = cg.load_model(tmp_path / "m.xdsl").mechanisms["D"]
    assert table.probabilities.tolist() == [[0, 1], [1, 0]]


def test_networks_past_the_limits_are_refused(tmp_path):
    (tmp_path / "big.bif.gz").write_bytes(gzip.compress(b" " * (models.MAX_NETWORK_BYTES + 1), 1))
    with pytest.raises(cg.GensimError, match="limit of 32 MiB"):
        cg.load_model(tmp_path / "big.bif.gz")
    names = [f"v{k}" for k in range(40)]
    text = "".join(f"variable {v} {{ type discrete [2] {{a, b}}; }}" for v in names)
    text += "".join(f"probability ({v}) {{ table 0.5 0.5; }}" for v in names[1:])
    text += f"probability (v0 | {', '.join(names[1:])}) {{ default 0.5 0.5; }}"
    with pytest.raises(cg.GensimError, match="the limit is 16,777,216"):
        network_text.read_bif(text.encode())


def test_json_keeps_a_model_exactly(tmp_path):
    model = cg.Model(EXPECTED.mechanisms, hidden=["age"]).do({"Age": cg.Randomize()})
    cg.save_model(model, tmp_path / "m.json")
    loaded = cg.load_model(tmp_path / "m.json")
    assert loaded == model
    assert loaded.sample(1000, seed=0).equals(model.sample(1000, seed=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "Upgrade"),
        ({"format": "other"}, "not a causal-gensim model"),
        ({"variables": {"X": {"kind": "os.system"}}}, "unknown kind"),
        ({"variables": {"X": {"kind": "table"}}}, "needs the key 'states'"),
        ({"hiden": []}, "Did you mean 'hidden'"),
    ],
)
def test_bad_json_is_refused(change, message, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(models.model_text(EXPECTED)) | change))
    with pytest.raises(cg.GensimError, match=message):
        cg.load_model(tmp_path / "m.json")
