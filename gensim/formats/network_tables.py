"""The variables and tables that a network file declares, checked and made into a model."""

import math
from contextlib import AbstractContextManager

from causal_gensim.generators.layout import Layout
from causal_gensim.generators.mechanisms.base import refuse_repeats, state_labels, variable_name
from causal_gensim.generators.mechanisms.table import MAX_CELLS, Table
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, located, match
from causal_gensim.noise.records import Floats, numbers


class Network:
    """Takes all of a file's variables first, and then a table for each."""

    def __init__(self) -> None:
        self.states: dict[str, list[str]] = {}
        self._tables: dict[str, tuple[int, Table]] = {}
        self._cells = 0

    def declare(self, name: str, states: list[str]) -> None:
        if variable_name(name) in self.states:
            raise ModelError("it is declared twice. Remove one declaration.")
        state_labels(states)
        self.states[name] = states

    def family(self, name: str, parents: list[str]) -> tuple[str, list[str], list[int]]:
        """Return the declared names, and the table's shape: each parent's states, then its own."""
        name, *parents = [
            v if v in self.states else match("variable", v, self.states) for v in (name, *parents)
        ]
        refuse_repeats("its parents", parents)
        if name in self._tables:
            raise ModelError("it has two tables. Remove one.")
        shape = [len(self.states[member]) for member in (*parents, name)]
        self._cells += math.prod(shape)
        if self._cells > MAX_CELLS:
            raise ModelError(f"the tables need {self._cells:,} cells; the limit is {MAX_CELLS:,}.")
        return name, parents, shape

    def define(self, name: str, parents: list[str], rows: Floats, line: int) -> None:
        """Add a table whose rows are in the parents' state order, the last parent fastest."""
        table = Table(states=tuple(self.states[name]), parents=tuple(parents), probabilities=rows)
        self._tables[name] = line, table

    def model(self) -> Model:
        if not self.states:
            raise ModelError("it declares no variables. Check that the suffix names its format.")
        layout = Layout({name: tuple(states) for name, states in self.states.items()})
        for name in self.states:
            if name not in self._tables:
                raise ModelError(f"variable {name!r} has no probability table. Add one.")
            line, table = self._tables[name]
            with at(line, name):
                table.conditional(layout)  # Here a bad sum can be given its line.
        return Model({name: self._tables[name][1] for name in self.states})


def at(line: int, name: str) -> AbstractContextManager[None]:
    return located(f"line {line}: variable {name!r}")


def probabilities(text: str, count: int) -> Floats:
    """Return the `count` numbers in `text`, which spaces, commas or brackets separate."""
    words = text.replace(",", " ").replace("(", " ").replace(")", " ").split()
    if len(words) != count:
        raise ModelError(
            f"expected {count} probabilities but found {len(words)} values in "
            f"{' '.join(words)!r:.60}. Give one for each state, with a decimal point."
        )
    try:
        values = [float(word) for word in words]
    except ValueError as error:
        raise ModelError(f"{error}. Its table must hold only numbers.") from None
    return numbers("its table", values)
