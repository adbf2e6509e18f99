import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plain_streams
from causal_gensim.noise._stream_kernels import philox
from causal_gensim.noise.streams import Draws, Stream
from support import counts_fit

# The known-answer vectors that Random123 publishes for Philox4x32-10: counter, key, output.
VECTORS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]


@pytest.mark.parametrize("vector", VECTORS)
def test_philox_gives_the_published_vectors(vector):
    words = tuple(int(word, 16) for word in vector.split())
    assert philox(*words[:6]) == words[6:]
    assert plain_streams.philox(words[:4], words[4:6]) == words[6:]


@given(
    seed=st.integers(0, 2**128),
    path=st.lists(st.text(max_size=4), max_size=2),
    name=st.text(max_size=4),
    start=st.integers(0, 3000) | st.integers(0, 2**61),
    size=st.integers(1, 3000),
    draw=st.integers(0, 255),
)
def test_words_follow_the_written_format(seed, path, name, start, size, draw):
    words = Draws(Stream(seed, tuple(path)).key(name), start, size, draw).words()
    for i in (*range(0, size, 211), size - 1):
        assert words[i] == plain_streams.word(seed, path, name, start + i, draw)


def test_parts_of_a_key_cannot_run_together():
    spellings = [(1, ("2",), "x"), (12, (), "x"), (1, (), "2x"), (1, ("2", ""), "x"), (1, (), "x")]
    assert len({Stream(seed, path).key(name) for seed, path, name in spellings}) == len(spellings)


@pytest.mark.parametrize("lag", [1, 256, 1024])
def test_words_are_uniform_and_unrelated_across_rows(lag):
    words = Draws(Stream(0).key("x"), 0, 2**20).words().reshape(-1, 2, lag)
    pairs = (words[:, 0] >> 28) * 16 + (words[:, 1] & 15)
    assert counts_fit(np.bincount(pairs.ravel()), np.full(256, 1 / 256))
