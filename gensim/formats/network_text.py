"""Reading BIF and Hugin's NET, in which each variable and each table is a block in braces."""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from causal_gensim.formats.network_tables import Network, at, probabilities
from causal_gensim.formats.text import decode
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, match
from causal_gensim.noise.records import Floats

_QUOTED = r'"[^"\n]*"'
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_BIF_PROPERTY = rf'(?<=[{{;])\s*property\b(?:{_QUOTED}|[^;"])*+;?'
_BIF_STATES = rf"{_QUOTED}|\btype\s+discrete\s*\[\s*(\d{{1,9}})\s*\]\s*\{{([^}}]*)\}}"
_NET_STATES = rf'{_QUOTED}|\bstates\s*=\s*\(((?:{_QUOTED}|[^)"])*+)\)'
# A Hugin class keeps its own attributes, such as `node_size = (80 40);`, between its blocks.
_BETWEEN_BLOCKS = re.compile(rf'(?:[\s;]|\w++\s*=(?:{_QUOTED}|[^;"{{}}])*+;)*+')
_FLAGS = re.IGNORECASE | re.DOTALL

Block = tuple[int, str, str]
"""The line on which a block starts, its heading and its body."""


def read_bif(content: bytes) -> Model:
    text = _without(f"{_COMMENT}|{_BIF_PROPERTY}", decode(content))
    variables, tables = _sorted(list(_blocks(text)), "variable", "probability")
    network = Network()
    for line, name, body in variables:
        with at(line, name):
            count, listed = _state_list(_BIF_STATES, body)
            if len(states := _labels(listed)) != int(count):
                raise ModelError(
                    f"it declares {count} states but lists {len(states)}. Make them agree."
                )
            network.declare(name, states)
    for line, heading, body in tables:
        name, *parents = _names(heading, network, line)
        with at(line, name):
            name, parents, shape = network.family(name, parents)
            if whole := re.fullmatch(r"[\s;]*+table([^;]*+)[\s;]*", body, _FLAGS):
                # Here the variable's own state varies slowest.
                rows = probabilities(whole[1], math.prod(shape)).reshape(shape[-1], -1).T
            else:
                rows = _bif_rows(body, [network.states[p] for p in parents], shape[-1])
            network.define(name, parents, rows, line)
    return network.model()


def _bif_rows(body: str, choices: list[list[str]], size: int) -> Floats:
    rows: dict[tuple[str, ...], Floats] = {}  # The default row has the empty key.
    for statement in filter(None, map(str.strip, body.split(";"))):
        found = re.fullmatch(r"(?:\((.+)\)|default\b)([^()]*+)", statement, _FLAGS)
        labels: list[str] = []
        if found and found[1]:
            labels = [found[1].strip().strip('"')] if len(choices) == 1 else _labels(found[1])
        if not found or (found[1] and len(labels) != len(choices)):
            raise ModelError(
                f"cannot read the row {statement!r:.60}. Give a state of each parent in "
                "brackets, then the probabilities and a semicolon."
            )
        key = tuple(map(match, itertools.repeat("state"), labels, choices))
        if key in rows:
            raise ModelError(f"the row ({', '.join(key) or 'default'}) is given twice. Remove one.")
        rows[key] = probabilities(found[2], size)
    table = []
    for key in itertools.product(*choices):
        if (row := rows.get(key, rows.get(()))) is None:
            raise ModelError(f"there is no row for ({', '.join(key)}). Add it.")
        table.append(row)
    return np.array(table)


def read_net(content: bytes) -> Model:
    blocks = list(_blocks(_without(rf"%[^\n]*|{_COMMENT}", decode(content))))
    if len(blocks) == 1 and re.match(r"class\s", blocks[0][1], _FLAGS):
        line, heading, body = blocks[0]
        blocks = list(_blocks(body, line + heading.count("\n")))
    variables, tables = _sorted(blocks, r"(?:discrete\s+)?node", "potential")
    network = Network()
    for line, name, body in variables:
        with at(line, name):
            network.declare(name, _labels(*_state_list(_NET_STATES, body)))
    for line, heading, body in tables:
        name, *parents = _names(heading if "|" in heading else f"{heading}|", network, line)
        with at(line, name):
            name, parents, shape = network.family(name, parents)
            if not (data := re.search(r"(?:^|;)\s*+data\s*=([^;]*)", body, _FLAGS)):
                raise ModelError("its potential has no data. Save it with its table of numbers.")
            rows = probabilities(data[1], math.prod(shape)).reshape(-1, shape[-1])
            _check_nesting(re.sub(r"[^()]+", "", data[1]), shape)
            network.define(name, parents, rows, line)
    return network.model()


def _check_nesting(brackets: str, shape: list[int]) -> None:
    """Data with a level of brackets for each parent must have a group for each of its states."""
    expected = "()"
    for size in reversed(shape[:-1]):
        expected = f"({expected * size})"
    if brackets.startswith("(" * len(shape)) and len(shape) > 1 and brackets != expected:
        raise ModelError(
            f"the brackets of its data do not fit its parents, which have {shape[:-1]} states. "
            "Check the order of the parents."
        )


def _without(ignored: str, text: str) -> str:
    """Blank out what `ignored` matches outside quotes. Line numbers stay as they are."""
    pattern = re.compile(rf"({_QUOTED})|{ignored}", re.DOTALL)
    return pattern.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def _blocks(text: str, line: int = 1) -> Iterator[Block]:
    """Yield each outermost pair of braces. `text` starts on `line`."""
    braces, end = re.compile(rf"{_QUOTED}|[{{}}]"), 0
    while (gap := _BETWEEN_BLOCKS.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", end, start)
        depth = opened = 0
        for brace in braces.finditer(text, start):
            if brace[0] == "{":
                if not depth:
                    opened = brace.end()
                depth += 1
            elif brace[0] == "}" and (depth := depth - 1) <= 0:
                break
        if depth or not opened:
            raise ModelError(
                f"line {line}: {text[start : start + 40]!r} starts no whole block. Check the "
                "braces, that the file is complete, and that the suffix names its format."
            )
        end = brace.end()
        yield line, text[start : opened - 1], text[opened : end - 1]
        line += text.count("\n", start, end)


def _sorted(blocks: list[Block], variable: str, table: str) -> tuple[list[Block], list[Block]]:
    """Return the blocks of variables and of tables, with only the names left in each heading."""
    variables, tables = [], []
    for line, heading, body in blocks:
        if found := re.fullmatch(rf"{variable}\s+(.+)", heading.strip(), _FLAGS):
            variables.append((line, found[1].strip('"'), body))
        elif found := re.fullmatch(rf"{table}\s*\((.*)\)", heading.strip(), _FLAGS):
            tables.append((line, found[1], body))
        elif not re.fullmatch(rf"net(work)?\b(?:{_QUOTED}|[^;])*+", heading, _FLAGS):
            raise ModelError(
                f"line {line}: cannot read {heading.strip()!r:.60}. Only discrete chance variables "
                "and their tables, in one network or class, are supported."
            )
    return variables, tables


def _state_list(pattern: str, body: str) -> tuple[str, ...]:
    lists = [found.groups() for found in re.finditer(pattern, body, _FLAGS) if found.lastindex]
    if len(lists) != 1:
        raise ModelError(f"it has {len(lists)} lists of discrete states. Give it one.")
    return lists[0]


def _names(heading: str, network: Network, line: int) -> list[str]:
    """Return the variable and the parents that a table's heading names."""
    sides = []
    for side in heading.split("|"):
        parts = map(str.strip, side.split(","))  # A declared name may hold spaces.
        sides.append([v for p in parts for v in ([p] if p in network.states else _words(p))])
    if not sides[0] or len(sides) > 2 or (len(sides) == 2 and len(sides[0]) > 1):
        raise ModelError(f"line {line}: cannot read {heading!r:.60}. Write (child | parents).")
    return list(itertools.chain(*sides))


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(rf'{_QUOTED}|[^\s,|"]+', text)]


def _labels(text: str) -> list[str]:
    """Split a list, whose items may hold spaces if commas separate them."""
    if "," in text and '"' not in text:
        return [label.strip() for label in text.split(",") if label.strip()]
    return _words(text)
