"""A graph submission against a release."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from causal_gensim.formats.graph_tables import Edge
from causal_gensim.formats.graphs import MAX_BYTES, SUFFIXES, Graph, as_graph, parse_graph
from causal_gensim.formats.text import read_bytes
from causal_gensim.noise.errors import ReleaseError, SubmissionError, listing, located
from causal_gensim.releases.release import Release
from causal_gensim.scoring.archives import collect
from causal_gensim.scoring.graphs import graph_figures, renamed, without


def is_graph_file(source: Path) -> bool:
    return not source.is_dir() and Path(source.name.lower().removesuffix(".gz")).suffix in SUFFIXES


def score_graph_entry(release: Release, source: Path, *, distances: bool = True) -> dict[str, Any]:
    guess = read_guess(release.name, source)
    observed_graph(release)  # Its faults are not the submission's.
    with located(source, SubmissionError):
        return guess_figures(release, guess, distances=distances)


def read_guess(release_name: str, source: Path) -> Graph:
    if is_graph_file(source):
        return as_graph(source)
    stems = ("graph", f"{release_name}_graph".lower())
    with located(source, SubmissionError):
        found = collect(source, {stem + end: MAX_BYTES for stem in stems for end in SUFFIXES})
        if len(found.files) != 1:
            raise SubmissionError(
                f"it holds {listing(found.files) or 'no graph'}. Give one file "
                f"{release_name}_graph.csv."
            )
    ((place, path),) = found.files.values()
    with located(source / place, SubmissionError):
        return parse_graph(read_bytes(path, MAX_BYTES))


def guess_figures(release: Release, guess: Graph, *, distances: bool) -> dict[str, Any]:
    truth, confounded = observed_graph(release)
    guess = respelled(guess, _spellings(release))
    return graph_figures(truth, guess, confounded=confounded, distances=distances)


def respelled(guess: Graph, spellings: Sequence[Mapping[str, str]]) -> Graph:
    """Put the truth's names on a guess, by the first of the spellings that fit it best."""
    used = {name.casefold() for name in guess.nodes}
    return renamed(guess, max(spellings, key=lambda own: len(used & set(map(str.casefold, own)))))


def numbered_truth(release: Release) -> tuple[list[Edge], list[dict[str, str]]]:
    """Return the true edges and the spellings, with each variable called after its column."""
    spellings = _spellings(release)
    public = {variable: name for name, variable in spellings[-2].items()}
    edges = sorted((public[c], public[e], lag) for c, e, lag in observed_graph(release)[0].edges)
    return edges, [{name: public[variable] for name, variable in own.items()} for own in spellings]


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


def _spellings(release: Release) -> list[dict[str, str]]:
    """Return the ways to name variables: by any names that public/ shows, as F3, and as 3.

    Only the keys are matched or printed, so no key may be a withheld name.
    """
    columns, target = release._table("columns"), release.manifest["task"]["target"]
    numbered = [
        {f"{prefix}{k}": row["variable"] for k, row in enumerate(columns, 1)}
        | ({"target": target} if target else {})
        for prefix in ("F", "")
    ]
    if not release.manifest["names_shown"]:
        return numbered
    shown = {}
    for row in columns:
        if row["kind"] == "probe":
            shown[f"F{row['column']}"] = row["variable"]
        elif row.get("state"):
            shown[f"{row['variable']}={row['state']}"] = row["variable"]
    shown |= {row["variable"]: row["variable"] for row in columns if row["kind"] != "probe"}
    return [shown | ({target: target} if target else {}), *numbered]
