"""What models and metrics are given in each task, and the helpers that they get."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from causalbench.formats import SpatioTemporalData, SpatioTemporalGraph
from causalbench.modules.task import AbstractTask

COLUMNS = ["cause", "effect", "location_cause", "location_effect", "strength", "lag"]


def _in_order(matrix: Any, names: list[str]) -> Any:
    labelled = isinstance(matrix, pd.DataFrame) and {*matrix.index} == {*matrix} == {*names}
    return matrix.loc[names, names] if labelled else matrix


class Helpers:
    """In every matrix the rows are causes. Lists of matrices start at lag 0."""

    @staticmethod
    def adjmat_to_graph(adjmat: Any, nodes: Sequence[str], weight: str = "strength") -> Any:
        graph = Helpers.adjmatwlag_to_graph([adjmat], nodes)
        if weight == "lag":
            graph.data = graph.data.assign(lag=graph.data["strength"].astype(int), strength=1.0)
        return graph

    @staticmethod
    def adjmatwlag_to_graph(adjmats: Any, nodes: Sequence[str]) -> Any:
        names = list(nodes)
        cells = np.array([_in_order(matrix, names) for matrix in adjmats], float)
        if cells.shape[1:] != (len(names),) * 2 or np.isnan(cells).any():
            raise ValueError(f"a matrix must hold {len(names)} x {len(names)} numbers, and no NaN.")
        rows = [
            (names[i], names[j], 0, 0, cells[lag, i, j], lag) for lag, i, j in np.argwhere(cells)
        ]
        graph = SpatioTemporalGraph(pd.DataFrame(rows, columns=COLUMNS))
        graph.index = {name: name for name in COLUMNS}
        return graph

    @staticmethod
    def graph_to_adjmat(graph: Any, weight: str = "strength") -> Any:
        matrices = Helpers.graph_to_adjmatwlag(graph)
        return sum(m if weight == "strength" else lag * (m != 0) for lag, m in enumerate(matrices))

    @staticmethod
    def graph_to_adjmatwlag(graph: Any) -> list[Any]:
        count, nodes = int(max(graph.data[graph.lag], default=0)) + 1, graph.nodes
        matrices = [pd.DataFrame(0.0, index=nodes, columns=nodes) for _ in range(count)]
        for row in graph.data.to_dict("records"):
            matrix = matrices[int(row[graph.lag])]
            matrix.loc[row[graph.cause], row[graph.effect]] = row.get(graph.strength, 1)
        return matrices

    @staticmethod
    def align_adjmats(first: Any, second: Any) -> tuple[Any, ...]:
        return tuple(both[0] for both in Helpers.align_adjmatswlag([first], [second]))

    @staticmethod
    def align_adjmatswlag(first: list[Any], second: list[Any]) -> tuple[list[Any], ...]:
        nodes = sorted({name for matrix in (*first, *second) for name in matrix.columns})
        padded = (
            own + [own[0] * 0] * (max(len(first), len(second)) - len(own))
            for own in (first, second)
        )
        return tuple(
            [m.reindex(index=nodes, columns=nodes, fill_value=0) for m in own] for own in padded
        )

    @staticmethod
    def names_to_blanket(names: Iterable[str]) -> Any:
        return SpatioTemporalData(pd.DataFrame({"variable": list(names)}))

    @staticmethod
    def values_to_prediction(values: Any) -> Any:
        """Take a number for each test row, or in a multiclass task one for each class."""
        return SpatioTemporalData(pd.DataFrame(np.asarray(values, float)))


class Discovery(AbstractTask):  # type: ignore[misc]
    answer = SpatioTemporalGraph

    def helpers(self) -> Any:
        return Helpers

    def model_data_inputs(self) -> dict[str, type]:
        return {"data": SpatioTemporalData}

    def metric_data_inputs(self) -> dict[str, type]:
        return {"ground_truth": self.answer}

    def metric_model_inputs(self) -> dict[str, type]:
        return {"prediction": self.answer}


class Blanket(Discovery):
    """`data.target` names the target. The truth is one row, with 1 under each member."""

    answer = SpatioTemporalData


class Prediction(Blanket):
    """`manipulated` is one row, with 1 under each feature that is known to be manipulated."""

    def model_data_inputs(self) -> dict[str, type]:
        return dict.fromkeys(("train", "test", "manipulated"), SpatioTemporalData)
