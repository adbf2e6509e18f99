"""The sections that show a fitted model's fidelity and its graph."""

from collections.abc import Mapping
from typing import Any

from causal_gensim.reports.figures import BLUE, GREY, ORANGE, panels, titled
from causal_gensim.reports.layered_graphs import draw_graph
from causal_gensim.reports.pages import Picture, Section, picture
from causal_gensim.reports.results import FittedGraph

_COLOURS = {"simulated": BLUE, "floor": ORANGE, "real": GREY}


def fidelity_section(report: Mapping[str, Any]) -> Section:
    if "detection" not in report:
        return Section("Fidelity", report["verdict"])
    shares = report["broken_rules"]["each"] if "broken_rules" in report else {}
    rules = [{"rule": text, "drawn_rows_that_break_it": f"{s:.1%}"} for text, s in shares.items()]
    text = report["verdict"]
    if rules:
        text += " These rows come from a fit of half the table, which can miss a rule."
    return Section("Fidelity", text, [rules], [_bars(report)])


def _bars(report: Mapping[str, Any]) -> Picture:
    known = {k: v for k, v in report.items() if k != "verdict" and v["simulated"] is not None}
    figure, plots = panels(len(known), 9.5, 1.9, 3 if len(known) < 7 else 4)
    for axes, (key, figures) in zip(plots, known.items(), strict=True):
        heights = {name: figures[name] for name in _COLOURS if figures.get(name) is not None}
        bars = axes.bar(list(heights), list(heights.values()), color=[_COLOURS[n] for n in heights])
        axes.bar_label(bars, fmt="%.3f", size=8)
        axes.tick_params(labelsize=8)
        axes.set(yticks=[], ylim=(0, 1.2 * max(*heights.values(), 0.02)))
        titled(axes, key.replace("_", " "))
    return picture(
        "Simulated rows against unseen real ones, beside real against real. The floor is the "
        "detection score of a refit, if the fitted model were nature.",
        figure,
    )


def graph_section(graph: FittedGraph) -> Section:
    text = (
        f"It has {graph['n_variables']:,} variables and {graph['n_edges']:,} edges. The data "
        f"cannot tell the direction of {graph['n_undirected']:,} of the edges. The graph is the "
        "truth of the simulated data, not of nature."
    )
    dashed = [(cause, effect) for cause, effect in graph["undirected"]]
    if not (edges := [*((cause, effect) for cause, effect in graph["directed"]), *dashed]):
        return Section("The fitted graph", text)
    count = len({name for edge in edges for name in edge})
    if graph["centre"] is None:
        caption = "The variables that have edges."
    else:
        caption = f"The {count} variables nearest to {graph['centre']}, and the edges among them."
    if dashed:
        caption += (
            " An orange, dashed edge points down in the model, but a graph in which it points up "
            "has the same independences, and agrees with what you said you know."
        )
    figure = draw_graph(edges, dashed, graph["target"])
    return Section("The fitted graph", text, pictures=[picture(caption, figure)])
