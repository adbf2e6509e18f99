"""Probes beside some rows of a real table.

Every probe is a rearrangement of its donor's cells in those very rows. Its marginal is thus exact,
and no value crosses from one split to another. Stored seeds depend on the rearrangements, so they
come from our own streams.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, final

import numpy as np

from causal_gensim.generators.engine import in_order, thread_count
from causal_gensim.generators.layout import Column, States
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.distributions import Uniform
from causal_gensim.noise.streams import Draws, Stream
from causal_gensim.probes.functions import flipped_label, probe_function
from causal_gensim.probes.structure import Probe, ProbeOptions, plan_probes, strata

_DESIGN_ROWS = 2048


class Cells(NamedTuple):
    """Some rows of a table: numbers, or state numbers where a column has states."""

    columns: dict[str, Column]
    states: Mapping[str, States | None]
    target: str

    @property
    def size(self) -> int:
        return len(self.columns[self.target])

    def column(self, name: str) -> Column:
        return self.columns[name]

    def take(self, rows: Column | slice) -> "Cells":
        return self._replace(columns={name: cells[rows] for name, cells in self.columns.items()})

    def strata(self, count: int) -> Column:
        return strata(
            self.columns[self.target], discrete=bool(self.states[self.target]), count=count
        )


def permutation(stream: Stream, name: str, size: int) -> Column:
    return _ranked(Uniform().values(Draws(stream.key(name), 0, size)))


def _ranked(values: Column) -> Column:
    """Return the order of the values. Position settles ties and differences in the last bits.

    Sorting keys that end in the position is quicker than argsort, and alike on every processor.
    """
    bits, low = values.view(np.int64), (1 << len(values).bit_length()) - 1
    keys = (bits ^ (bits >> 63 & (2**63 - 1))) & ~low | np.arange(len(values))
    keys.sort()
    return keys & low


@final
@dataclass(frozen=True)
class TableProbes:
    """A design: each probe's parents, and the mechanisms of the label and of non-random probes."""

    probes: Mapping[str, Probe]
    label: str
    mechanisms: dict[str, Mechanism]

    @classmethod
    def design(
        cls, cells: Cells, incomplete: set[str], options: ProbeOptions, stream: Stream
    ) -> "TableProbes":
        """Design probes on these rows. `incomplete` columns lack numbers, here or elsewhere."""
        rng = stream.generator("design")
        features = {name: column for name, column in cells.columns.items() if name != cells.target}
        made = cls(*plan_probes(features, cells.strata(10), cells.columns, options, rng), {})
        pilot = made._pilot(cells.take(rng.permutation(cells.size)[:_DESIGN_ROWS]), stream)
        pilot.incomplete |= incomplete | {
            name for name, probe in made.probes.items() if probe.donor in incomplete
        }
        made.mechanisms[made.label] = flipped_label(cells.target, pilot, options.flips)
        pilot.add(made.label, made.mechanisms[made.label])
        for name, probe in made.probes.items():
            if probe.kind != "random":
                made.mechanisms[name] = probe_function(
                    name, probe.parents, made.label, pilot, options, rng
                )
            rows = made._arrangement(name, pilot, pilot.columns)
            pilot.give(name, pilot.columns[probe.donor][rows], None)
        return made

    def arrangements(
        self, cells: Cells, stream: Stream, seen: Column | None = None
    ) -> Iterator[tuple[str, Column]]:
        """Yield each probe, with the row of its donor that each of its cells comes from.

        With `seen`, each row's probes are made from that other row's features and target.
        """
        pilot = self._pilot(cells if seen is None else cells.take(seen), stream)
        pilot.add(self.label, self.mechanisms[self.label])
        for kind in ("random", "confounder", "effect"):
            names = [name for name, probe in self.probes.items() if probe.kind == kind]
            found = in_order(
                lambda name: self._arrangement(name, pilot, cells.columns),
                names,
                thread_count(None),
            )
            for name, rows in zip(names, found, strict=True):
                if kind != "effect":
                    pilot.give(name, cells.columns[self.probes[name].donor][rows], None)
                yield name, rows

    def natural(
        self, cells: Cells, stream: Stream, seen: Column | None = None
    ) -> dict[str, Column]:
        arranged = self.arrangements(cells, stream, seen)
        return {name: cells.columns[self.probes[name].donor][rows] for name, rows in arranged}

    def randomised(self, cells: Cells, stream: Stream) -> dict[str, Column]:
        """Return every probe shuffled on its own."""

        def shuffled(name: str) -> Column:
            return cells.columns[self.probes[name].donor][permutation(stream, name, cells.size)]

        columns = in_order(shuffled, self.probes, thread_count(None))
        return dict(zip(self.probes, columns, strict=True))

    def adversarial(self, cells: Cells, strength: float, stream: Stream) -> dict[str, Column]:
        """Make each row's probes from another row: with chance `strength`, one of another class.

        Copying that row's probes instead would repeat them, and so show which columns they are.
        """
        classes, size = cells.strata(2), cells.size
        draws = Draws(stream.child("against").key(""), 0, size)
        counts, by_class = np.bincount(classes), np.argsort(classes, kind="stable")
        # In class order, count on from the end of the row's own class, and wrap round.
        of_other_class = draws.words() < strength * 2**32
        skipped = np.where(of_other_class, counts[classes], 0) % size
        places = np.cumsum(counts)[classes] + (draws.skip(1).words() * (size - skipped) >> 32)
        return self.natural(cells, stream, by_class[places % size])

    def _pilot(self, cells: Cells, stream: Stream) -> PilotSample:
        pilot = PilotSample(cells.size, stream)
        # Only the target is read as states. Probes take the others' state numbers as values.
        pilot.columns = dict(cells.columns)
        pilot.states = dict.fromkeys(cells.columns) | {cells.target: cells.states[cells.target]}
        return pilot

    def _arrangement(self, name: str, pilot: PilotSample, donors: Mapping[str, Column]) -> Column:
        probe = self.probes[name]
        if probe.kind == "random":
            return permutation(pilot.stream.child("blocks"), str(probe.block), pilot.rows)
        donor, latents = donors[probe.donor], pilot.run(name, self.mechanisms[name])
        if absent := np.count_nonzero(np.isnan(donor)):  # Gaps sort last, and fall at random.
            latents[permutation(pilot.stream.child("gaps"), name, pilot.rows)[:absent]] = np.inf
        rows = np.empty(pilot.rows, np.int64)
        rows[_ranked(latents)] = np.argsort(donor, kind="stable")
        return rows

    def to_data(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "probes": {name: probe._asdict() for name, probe in self.probes.items()},
            "mechanisms": {name: made.to_data() for name, made in self.mechanisms.items()},
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "TableProbes":
        probes = {name: Probe(**probe) for name, probe in data["probes"].items()}
        mechanisms = {name: Mechanism.read(made) for name, made in data["mechanisms"].items()}
        return cls(probes, data["label"], mechanisms)
