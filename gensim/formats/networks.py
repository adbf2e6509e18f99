"""The reader of each Bayesian-network format, by suffix."""

from collections.abc import Callable

from causal_gensim.formats.network_text import read_bif, read_net
from causal_gensim.formats.network_xml import read_xdsl, read_xmlbif
from causal_gensim.generators.model import Model

READERS: dict[str, Callable[[bytes], Model]] = {
    ".bif": read_bif,
    ".bifxml": read_xmlbif,
    ".net": read_net,
    ".xdsl": read_xdsl,
    ".xml": read_xmlbif,
    ".xmlbif": read_xmlbif,
}
