"""Streaming a model's sample into one file."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from causal_gensim.formats.text import replacing
from causal_gensim.formats.writers import WRITERS, Field
from causal_gensim.generators.engine import batch_rows, in_order, spans, thread_count
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.model import Model, sample_stream
from causal_gensim.noise.errors import located, match
from causal_gensim.noise.records import whole
from causal_gensim.noise.streams import MAX_ROWS


def write_sample(
    model: Model | LaggedModel,
    path: Path,
    *,
    n_rows: int,
    seed: int,
    workers: int | None,
    progress: Callable[[int, int], None],
) -> None:
    """Write the rows of `model.sample` in the format that the suffix of `path` names."""
    writers = {writer.suffix: writer for writer in WRITERS.values()}
    with located(path):
        kind = writers[match("file type", path.suffix, writers)]
    whole("the number of rows", n_rows, 1, MAX_ROWS)
    states = model._layout.states
    fields = [
        Field(name, states[name] is not None or name in model._counts, states[name])
        for name in model.variables
    ]
    sampler = model._sampler(sample_stream(seed))
    size = batch_rows(8 * len(states))
    with replacing(path) as partial, closing(kind(partial, fields)) as writer:

        def encode(span: tuple[int, int]) -> tuple[int, Any]:
            return sum(span), writer.encode(sampler.rows(*span).matrix(model.variables))

        for done, encoded in in_order(encode, spans(n_rows, size), thread_count(workers)):
            writer.append(encoded)
            progress(done, n_rows)
