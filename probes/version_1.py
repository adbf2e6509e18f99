"""The probes that a version 1 release stores: each a rearrangement of its donor's cells."""

from collections.abc import Mapping
from typing import Any, final

import numpy as np

from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.base import Mechanism
from causal_gensim.generators.pilot_samples import PilotSample
from causal_gensim.noise.streams import Stream
from causal_gensim.probes.cells import Cells, permutation, ranked
from causal_gensim.probes.tables import Probe, Stocks


@final
class RearrangedProbes:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data, self.label = data, data["label"]
        self.probes = {
            name: Probe(own["kind"], own["donor"], tuple(own["parents"]))
            for name, own in data["probes"].items()
        }
        self.mechanisms = {name: Mechanism.read(made) for name, made in data["mechanisms"].items()}
        self.target = self.mechanisms[self.label].parents[0]

    def natural(self, seen: Cells, stocks: Stocks, stream: Stream) -> dict[str, Column]:
        pilot, made, donors = self._pilot(seen, stream), {}, stocks(None).columns
        pilot.add(self.label, self.mechanisms[self.label])
        for name, probe in self.probes.items():
            made[name] = donors[probe.donor][self._arrangement(name, pilot, donors)]
            pilot.give(name, made[name], None)
        return made

    def randomised(self, stocks: Stocks, stream: Stream) -> dict[str, Column]:
        cells = stocks(None)
        return {
            name: cells.columns[probe.donor][permutation(stream, name, cells.size)]
            for name, probe in self.probes.items()
        }

    def to_data(self) -> dict[str, Any]:
        return dict(self._data)

    def _pilot(self, cells: Cells, stream: Stream) -> PilotSample:
        pilot = PilotSample(cells.size, stream)
        # Only the target is read as states. Probes take the others' state numbers as values.
        pilot.columns = dict(cells.columns)
        pilot.states = dict.fromkeys(cells.columns) | {cells.target: cells.states[cells.target]}
        return pilot

    def _arrangement(self, name: str, pilot: PilotSample, donors: Mapping[str, Column]) -> Column:
        probe = self.probes[name]
        if probe.kind == "random":
            block = self._data["probes"][name]["block"]
            return permutation(pilot.stream.child("blocks"), str(block), pilot.rows)
        donor, latents = donors[probe.donor], pilot.run(name, self.mechanisms[name])
        if absent := np.count_nonzero(np.isnan(donor)):  # Gaps sort last, and fall at random.
            latents[permutation(pilot.stream.child("gaps"), name, pilot.rows)[:absent]] = np.inf
        rows = np.empty(pilot.rows, np.int64)
        rows[ranked(latents)] = np.argsort(donor, kind="stable")
        return rows
