"""A graph submission against a release."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from causal_gensim.formats.graph_tables import Edge
from causal_gensim.formats.graphs import MAX_BYTES, SUFFIXES, Graph, as_graph, parse_graph
from causal_gensim.formats.text import read_bytes
from causal_gensim.noise.errors import ReleaseError, SubmissionError, listing, located
from causal_gensim.releases.release import Release
from causal_gensim.scoring.archives import collect
from causal_gensim.scoring.graphs import graph_figures, renamed, without


def graph_files(release: Release) -> list[str]:
    stems = ("graph", f"{release.name}_graph".lower())
    return [stem + suffix for stem in stems for suffix in SUFFIXES]


def is_graph_file(source: Path) -> bool:
    return not source.is_dir() and Path(source.name.lower().removesuffix(".gz")).suffix in SUFFIXES


def score_graph_entry(release: Release, source: Path, *, distances: bool = True) -> dict[str, Any]:
    if is_graph_file(source):
        guess = as_graph(source)
    else:
        with located(source, SubmissionError):
            found = collect(source, dict.fromkeys(graph_files(release), MAX_BYTES))
            if len(found.files) != 1:
                raise SubmissionError(
                    f"it holds {listing(found.files) or 'no graph'}. Give one file "
                    f"{release.name}_graph.csv."
                )
        ((place, path),) = found.files.values()
        with located(source / place, SubmissionError):
            guess = parse_graph(read_bytes(path, MAX_BYTES))
    observed_graph(release)  # Its faults are not the submission's.
    with located(source, SubmissionError):
        return guess_figures(release, guess, distances=distances)


def guess_figures(release: Release, guess: Graph, *, distances: bool) -> dict[str, Any]:
    truth, confounded = observed_graph(release)
    names = _spellings(release, truth, guess)
    if all(name == variable for name, variable in names.items()):  # It may name hidden ones too.
        guess, _ = without({n for edge in release._edges() for n in edge[:2]} - set(names), guess)
    guess = renamed(guess, names)
    return graph_figures(truth, guess, confounded=confounded, distances=distances)


def observed_graph(release: Release, edges: Sequence[Edge] | None = None) -> tuple[Graph, bool]:
    """Return the graph among observed variables, and whether anything hidden joins them besides.

    `edges` are those of all variables, by default in the natural model.
    """
    if "private/model.json" not in release.manifest["files"] or release.kind == "video":
        raise ReleaseError(f"{release.path} has no true graph among its columns to score against.")
    target = release.manifest["task"]["target"]
    nodes = dict.fromkeys(
        [row["variable"] for row in release._table("columns")] + [target] * bool(target)
    )
    edges = release._edges() if edges is None else edges
    whole = Graph.of(nodes, edges)
    graph, joined = without(set(whole.nodes) - set(nodes), whole)
    return graph, joined or release.manifest["selected"]


def _spellings(release: Release, truth: Graph, guess: Graph) -> dict[str, str]:
    """Return the one way of naming columns that a guess uses: F3, 3, or the variables' names."""
    variables = [row["variable"] for row in release._table("columns")]
    target = release.manifest["task"]["target"]
    ways = [
        {f"{prefix}{k}": name for k, name in enumerate(variables, 1)}
        | ({"target": target} if target else {})
        for prefix in ("F", "")
    ]
    own = {name: name for name in truth.nodes}
    shown = release.manifest["names_shown"]
    if not shown and (doubtful := [n for n in guess.nodes if re.fullmatch(r"(?i)[XV]\d+", n)]):
        raise SubmissionError(
            f"{doubtful[0]} could be a column's number or a withheld name. Call column 3 F3, or 3."
        )
    ways = [own, *ways] if shown else [*ways, own]
    used = {name.casefold() for name in guess.nodes}
    return max(ways, key=lambda way: len(used & {name.casefold() for name in way}))
