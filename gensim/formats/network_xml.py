"""Reading XMLBIF and GeNIe's XDSL."""

import math
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from causal_gensim.formats.network_tables import Network, at, probabilities
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, match


def read_xmlbif(content: bytes) -> Model:
    root, network = _parse(content), Network()
    for node in root.iter("variable"):
        with at(_line(node), name := _text(node, "name")):
            kind = _text(node, "type") or node.get("type", "nature")
            _check_kind(kind.lower(), ("nature", "chance", "discrete"))
            network.declare(name, _texts(node, "outcome") or _texts(node, "value"))
    for node in [*root.iter("definition"), *root.iter("probability")]:
        with at(_line(node), name := _text(node, "for")):
            name, parents, shape = network.family(name, _texts(node, "given"))
            values = probabilities(_text(node, "table"), math.prod(shape))
            if node.tag == "probability":  # JavaBayes before version 0.3: own state slowest.
                values = values.reshape(shape[-1], -1).T
            network.define(name, parents, values.reshape(-1, shape[-1]), _line(node))
    return network.model()


def read_xdsl(content: bytes) -> Model:
    root, network = _parse(content), Network()
    if root.find("dynamic") is not None:
        raise ModelError("it is a dynamic network. Unroll it, and save the result.")
    by_agrum = any(node.get("app", "").startswith("aGrUM") for node in root.iter("genie"))
    for node in root.iterfind("nodes/*"):
        with at(_line(node), name := node.get("id", "")):
            _check_kind(node.tag, ("cpt", "deterministic"))
            network.declare(name, [state.get("id", "") for state in node.iter("state")])
    for node in root.iterfind("nodes/*"):
        with at(_line(node), name := node.get("id", "")):
            name, parents, shape = network.family(name, _text(node, "parents").split())
            if node.tag == "cpt":
                values = probabilities(_text(node, "probabilities"), math.prod(shape))
            else:
                states, results = network.states[name], _text(node, "resultingstates").split()
                if len(results) != (needed := math.prod(shape[:-1])):
                    raise ModelError(f"it has {len(results)} resulting states. Give {needed}.")
                chosen = [states.index(match("state", result, states)) for result in results]
                values = np.equal.outer(chosen, range(len(states))).astype(float)
            rows = values.reshape(-1, shape[-1])
            if by_agrum:  # Its first parent varies fastest, where GeNIe's last one does.
                sizes = [size for size in shape[:-1] if size > 1]
                rows = rows[np.arange(len(rows)).reshape(sizes, order="F").ravel()]
            network.define(name, parents, rows, _line(node))
    return network.model()


def _parse(content: bytes) -> Element:
    """Return the tree, with tags and attributes in lower case, and each element's `line`."""
    parser, tree = expat.ParserCreate(), TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        lowered = {key.lower(): value for key, value in attributes.items()}
        tree.start(tag.split(":")[-1].lower(), lowered | {"line": str(parser.CurrentLineNumber)})

    def refuse_entity(*_: object) -> None:
        raise ModelError("it defines XML entities, which can expand without limit. Remove them.")

    parser.StartElementHandler, parser.EndElementHandler = start, tree.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = tree.data, refuse_entity
    try:
        # JavaBayes's old declaration is in capitals, which XML forbids.
        parser.Parse(content.lstrip().removeprefix(b'<?XML VERSION="1.0"?>'), True)
    except ModelError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise ModelError(f"it is not valid XML ({error}). Check that it is complete.") from None
    return tree.close()


def _line(node: Element) -> int:
    return int(node.attrib["line"])


def _texts(node: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in node.findall(tag)]


def _text(node: Element, tag: str) -> str:
    return " ".join(_texts(node, tag))


def _check_kind(kind: str, allowed: tuple[str, ...]) -> None:
    if kind not in allowed:
        raise ModelError(f"it is a {kind} node. Convert it to a chance node with a full table.")
