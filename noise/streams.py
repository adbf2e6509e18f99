"""Counter-based random streams: a value depends on seed, stream, variable and row alone.

docs/randomness.md specifies the format. Stored seeds depend on it, so it never changes.
"""

import hashlib
import secrets
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self, final

import numpy as np
from numpy.typing import NDArray

from causal_gensim.noise.records import whole

FORMAT = "causal-gensim stream 1"
MAX_ROWS = 2**62
_ATTEMPT_BITS = 24

Key = tuple[int, int, int]


def draw_seed() -> int:
    """Return a seed that nobody can guess."""
    return secrets.randbits(128)


@final
@dataclass(frozen=True)
class Stream:
    """A seed and a path of labels. Streams that differ in either are independent."""

    seed: int
    path: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole("seed", self.seed))

    @classmethod
    def of(cls, seed: int | None, *path: str) -> Self:
        """Return the stream of a user's seed, or of a drawn one for None."""
        return cls(draw_seed() if seed is None else seed, path)

    def child(self, *labels: str) -> "Stream":
        return Stream(self.seed, self.path + labels)

    def _digest(self, name: str) -> bytes:
        parts = [part.encode() for part in (FORMAT, str(self.seed), *self.path, name)]
        message = b"".join(len(part).to_bytes(8, "little") + part for part in parts)
        return hashlib.blake2b(message, digest_size=32).digest()

    def key(self, name: str) -> Key:
        """Return the 96 bits that select the noise of variable `name`."""
        return struct.unpack_from("<3I", self._digest(name))

    def shuffled(self, names: Iterable[str]) -> list[str]:
        """Return `names` in a random order that is independent of the order they came in."""
        return sorted(names, key=self._digest)

    def generator(self, purpose: str) -> np.random.Generator:
        """Return a NumPy generator, for designing a model. Rows never come from one."""
        return np.random.default_rng(int.from_bytes(self._digest(purpose), "little"))


class Draws(NamedTuple):
    """One variable's noise in `size` rows from `start`. `draw` numbers independent values."""

    key: Key
    start: int
    size: int
    draw: int = 0

    def skip(self, draws: int) -> "Draws":
        return self._replace(draw=self.draw + draws)

    def _kernel_key(self) -> tuple[int, int, int, int]:
        return self.key[0], self.key[1], self.draw << _ATTEMPT_BITS, self.key[2]

    def words(self) -> NDArray[np.uint32]:
        """Return 32 random bits for each row."""
        from causal_gensim.noise import _stream_kernels

        out = np.empty(self.size, np.uint32)
        _stream_kernels.words(self._kernel_key(), self.start, out)
        return out
