"""The recipe keys of a time series."""

from collections.abc import Iterator, Set
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import BeforeValidator

from causal_gensim.recipes.schema import Integer, Rows, Section, Unused, as_share
from causal_gensim.tasks.tabular.recipe import TabularRecipe


class LaggedModelRecipe(Section):
    """The arguments of `random_lagged_model`."""

    n_variables: Integer = 20
    n_edges: Integer | None = None
    min_lag: int = 0
    max_lag: int = 2
    bounded_share: Annotated[float, BeforeValidator(as_share)] = 0.0
    n_hidden: int = 0
    noise: str = "normal"


class SeriesRecipe(TabularRecipe):
    series: LaggedModelRecipe | None = None
    steps: Rows | None = None

    if not TYPE_CHECKING:  # What other tables may have, and a series has not.
        probes: ClassVar = None
        experiments: ClassVar = ()
        grid: ClassVar = None
        one_hot: ClassVar = False
        ordinal: ClassVar = None

    def unused_keys(self, typed: Set[str | int]) -> Iterator[Unused]:
        yield from super().unused_keys(typed)
        if self.steps and "steps" in typed and {"train_rows", "test_rows"} <= self.model_fields_set:
            yield ("steps",), "while train_rows and test_rows are given"
