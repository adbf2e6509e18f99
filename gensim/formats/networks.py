"""Reading Bayesian-network files through pgmpy.

pgmpy's readers want one layout of each format, and given another they may drop or misplace a
table without a word. So each file is first outlined here: which variables it declares, and which
tables. The outline is checked, pgmpy reads the numbers from a tidied copy, and the two must agree.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np

from causal_gensim.formats.text import decode
from causal_gensim.generators.layout import Layout
from causal_gensim.generators.mechanisms.base import refuse_repeats, state_labels
from causal_gensim.generators.mechanisms.table import MAX_CELLS, Table
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import ModelError, located, match

_QUOTED = r'"[^"\n]*"'
_WORD = rf'{_QUOTED}|[^\s,|"]+'


@dataclass
class _Family:
    line: int | None
    parents: list[str]
    body: str


@dataclass
class _Outline:
    """A file's variables and tables. In the copy for pgmpy, variable k is called `vk`."""

    states: dict[str, list[str]] = field(default_factory=dict)
    families: dict[str, _Family] = field(default_factory=dict)

    def declare(self, name: str, states: list[str], line: int | None = None) -> None:
        with located(_place(name, line)):
            if name in self.states:
                raise ModelError("it is declared twice. Remove one declaration.")
            state_labels(states)
        self.states[name] = states

    def define(self, names: list[str], body: str, line: int | None = None) -> None:
        with located(_place(names[0] if names else "", line)):
            name, *parents = [self._declared(name) for name in names or [""]]
            refuse_repeats("its parents", parents)
            if name in self.families:
                raise ModelError("it has two tables. Remove one.")
        self.families[name] = _Family(line, parents, body)

    def _declared(self, name: str) -> str:
        return name if name in self.states else match("variable", name, self.states)

    def tables(self) -> Iterator[tuple[str, list[str], _Family]]:
        """Yield each variable, the aliases of it and its parents, and its family."""
        if not self.states:
            raise ModelError("it declares no variables. Check that the suffix names its format.")
        for name in self.states:
            if name not in self.families:
                raise ModelError(f"variable {name!r} has no probability table. Add one.")
        if (cells := sum(map(self.cells, self.states))) > MAX_CELLS:
            raise ModelError(f"its tables need {cells:,} cells; the limit is {MAX_CELLS:,}.")
        alias = {name: f"v{k}" for k, name in enumerate(self.states)}
        for name in self.states:
            family = self.families[name]
            yield name, [alias[member] for member in (name, *family.parents)], family

    def cells(self, name: str) -> int:
        return math.prod(len(self.states[v]) for v in (name, *self.families[name].parents))

    def numbers(self, name: str, text: str, count: int | None = None) -> str:
        """Return the numbers in `text`, separated by single spaces."""
        words = re.findall(r"[^\s,()]+", text)
        count = count or self.cells(name)
        with located(_place(name, self.families[name].line)):
            try:
                values = [float(word) for word in words]
            except ValueError as error:
                raise ModelError(f"{error}. Its table must hold only numbers.") from None
            if len(values) != count or not all(map(math.isfinite, values)):
                raise ModelError(
                    f"expected {count} finite probabilities but found {len(words)} values in "
                    f"{' '.join(words)!r:.60}. Give one for each state, with a decimal point."
                )
        return " ".join(map(repr, values))

    def model(self, read: dict[str, Any]) -> Model:
        """Build the model from pgmpy's arrays, which have a row for each state."""
        layout = Layout({name: tuple(states) for name, states in self.states.items()})
        tables = {}
        for name, aliases, family in self.tables():
            with located(_place(name, family.line)):
                values = np.asarray(read.get(aliases[0], ())).T
                if values.size != self.cells(name):
                    raise ModelError("pgmpy could not read its table. Check its syntax.")
                tables[name] = Table(
                    states=tuple(self.states[name]),
                    parents=tuple(family.parents),
                    probabilities=values,
                )
                tables[name].conditional(layout)  # Here a bad sum can be given its line.
        return Model(tables)


def _place(name: str, line: int | None) -> str:
    return (f"line {line}: " if line else "") + f"variable {name!r}"


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(_WORD, text)]


def _labels(text: str) -> list[str]:
    """Split a BIF list, whose items may hold spaces if commas separate them."""
    if "," in text and '"' not in text:
        return [label.strip() for label in text.split(",") if label.strip()]
    return _words(text)


def _blocks(text: str, ignored: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the heading and the body of each top-level pair of braces."""
    text = re.sub(
        rf"({_QUOTED})|{ignored}",
        lambda found: found[1] or " " + "\n" * found[0].count("\n"),
        text,
        flags=re.DOTALL,
    )
    depth = start = opened = 0
    line = 1
    for brace in re.finditer(rf"{_QUOTED}|[{{}}]", text):
        if brace[0] == "{":
            opened = opened if depth else brace.start()
            depth += 1
        elif brace[0] == "}":
            depth -= 1
            if depth < 0:
                break
            if depth == 0:
                heading = text[start:opened].lstrip("; \t\n")
                at = line + text.count("\n", start, opened - len(heading))
                yield at, heading.strip(), text[opened + 1 : brace.start()]
                line += text.count("\n", start, brace.end())
                start = brace.end()
    if rest := text[start:].lstrip("; \t\n"):
        line += text.count("\n", start, len(text) - len(rest))
        raise ModelError(
            f"line {line}: {rest!r:.40} starts no whole block. Check the braces, and that the "
            "file is complete."
        )


def _outline(text: str, ignored: str, node: str, table: str, states: str) -> _Outline:
    """Outline a BIF or NET file, given the patterns of its two headings and of a state list."""
    outline, tables = _Outline(), []
    for line, heading, body in _blocks(text, ignored):
        if found := re.fullmatch(node, heading, re.IGNORECASE):
            name = found[1].strip('"')
            lists = re.finditer(rf"{_QUOTED}|{states}", body, re.IGNORECASE)
            if not (listed := next((hit for hit in lists if hit[1] is not None), None)):
                raise ModelError(f"{_place(name, line)}: it lists no discrete states. Add them.")
            outline.declare(name, _labels(listed[1]), line)
        elif found := re.fullmatch(rf"{table}\s*\((.*)\)", heading, re.IGNORECASE | re.DOTALL):
            tables.append((found[1], body, line))
        elif not re.fullmatch(rf"net(work)?\b(?:{_QUOTED}|[^;])*+", heading, re.IGNORECASE):
            raise ModelError(
                f"line {line}: cannot read {heading!r:.60}. Only discrete chance variables and "
                "their tables are supported."
            )
    for names, body, line in tables:
        parts = map(str.strip, re.split("[|,]", names))  # A declared name may hold spaces.
        split = ([part] if part in outline.states else _words(part) for part in parts)
        outline.define(list(itertools.chain.from_iterable(split)), body, line)
    return outline


def read_bif(content: bytes) -> Model:
    from pgmpy.readwrite import BIFReader

    outline = _outline(
        decode(content),
        ignored=rf'//[^\n]*|/\*.*?(?:\*/|\Z)|(?<=[{{;])\s*property\b(?:{_QUOTED}|[^;"])*+;?',
        node=r"variable\s+(.+)",
        table="probability",
        states=r"\btype\s+discrete\s*\[\s*\d+\s*\]\s*\{([^}]*)\}",
    )
    tidy = []
    for name, (alias, *parents), family in outline.tables():
        states = ", ".join(f"s{k}" for k in range(len(outline.states[name])))
        tidy.append(f"variable {alias} {{ type discrete [ 1 ] {{ {states} }}; }}\n")
        heading = " ".join([alias, *parents])
        tidy.append(
            f"probability ( {heading} ) {{\ntable {_bif_table(outline, name, family)}; }}\n"
        )
    return outline.model(BIFReader(string="".join(tidy)).variable_cpds)


def _bif_table(outline: _Outline, name: str, family: _Family) -> str:
    """Return a block's numbers as a BIF `table`, in which the variable's own state is slowest.

    pgmpy takes a `default` row for a whole table, and lets a repeated row win.
    """
    place, size = _place(name, family.line), len(outline.states[name])
    choices = [outline.states[parent] for parent in family.parents]
    statements = [statement.strip() for statement in family.body.split(";") if statement.strip()]
    if len(statements) == 1 and statements[0].lower().startswith("table"):
        return outline.numbers(name, statements[0][len("table") :])
    rows: dict[tuple[str, ...] | None, list[str]] = {}
    for statement in statements:
        found = re.fullmatch(
            r"(?:\((.*)\)|default\b)([^()]*)", statement, re.IGNORECASE | re.DOTALL
        )
        with located(place):
            labels = _labels((found and found[1]) or "")
            if found and found[1] and len(choices) == 1:
                labels = [found[1].strip().strip('"')]
            if not found or (found[1] is not None and len(labels) != len(choices)):
                raise ModelError(
                    f"cannot read the row {statement!r:.60}. Give a state of each parent in "
                    "brackets, then the probabilities and a semicolon."
                )
            key = tuple(map(match, itertools.repeat("state"), labels, choices)) or None
            if key in rows:
                raise ModelError(f"the row ({', '.join(labels)}) is given twice. Remove one.")
        rows[key] = outline.numbers(name, found[2], size).split()
    table = []
    for key in itertools.product(*choices):
        if not (row := rows.get(key) or rows.get(None)):
            raise ModelError(f"{place}: there is no row for ({', '.join(key)}). Add it.")
        table.append(row)
    return " ".join(itertools.chain.from_iterable(zip(*table, strict=True)))


def read_net(content: bytes) -> Model:
    from pgmpy.readwrite import NETReader

    outline = _outline(
        decode(content),
        ignored=r"(?:%|//)[^\n]*|/\*.*?(?:\*/|\Z)",
        node=r"(?:discrete\s+)?node\s+(.+)",
        table="potential",
        states=rf'\bstates\s*=\s*\(((?:{_QUOTED}|[^)"])*+)\)',
    )
    tidy, states = [], {}
    for name, aliases, family in outline.tables():
        data = re.search(r"(?:^|;)\s*data\s*=([^;]*)", family.body, re.IGNORECASE)
        numbers = outline.numbers(name, data[1] if data else "")
        tidy.append(f"potential ({' '.join(aliases)}) {{ data = ({numbers}); }}\n")
        states[aliases[0]] = outline.states[name]
    # pgmpy would scan the whole file once for each node's states: hours for a large network.
    reader = type("Reader", (NETReader,), {"get_states": lambda self: states})
    return outline.model(reader(string="".join(tidy)).variable_cpds)


def read_xmlbif(content: bytes) -> Model:
    from pgmpy.readwrite import XMLBIFReader

    root, outline = _xml(content), _Outline()
    for node in root.iter("variable"):
        name = "".join(_texts(node, "name"))
        _refuse_kind(name, node.get("TYPE", "nature").lower(), ("nature", "chance", "discrete"))
        outline.declare(name, _texts(node, "outcome") or _texts(node, "value"))
    for node in [*root.iter("definition"), *root.iter("probability")]:
        names = ["".join(_texts(node, "for")), *_texts(node, "given")]
        outline.define(names, " ".join(_texts(node, "table")))
    tidy = "".join(
        f"<VARIABLE><NAME>{alias}</NAME>{'<OUTCOME/>' * len(outline.states[name])}</VARIABLE>"
        f"<DEFINITION><FOR>{alias}</FOR><TABLE>{outline.numbers(name, family.body)}</TABLE>"
        "</DEFINITION>"
        for name, (alias, *_), family in outline.tables()
    )
    reader = XMLBIFReader(string=f"<BIF><NETWORK><NAME/>{tidy}</NETWORK></BIF>")
    return outline.model(reader.variable_CPD)


def read_xdsl(content: bytes) -> Model:
    from pgmpy.readwrite import XDSLReader

    root, outline = _xml(content), _Outline()
    if root.find("dynamic") is not None:
        raise ModelError("it is a dynamic network. Unroll it, and save the result.")
    nodes = root.findall("nodes/*")
    for node in nodes:  # pgmpy passes over every node that is not a <cpt>.
        _refuse_kind(node.get("id", ""), node.tag, ("cpt", "deterministic"))
        outline.declare(node.get("id", ""), [state.get("id", "") for state in node.iter("state")])
    for node in nodes:
        name, body = node.get("id", ""), " ".join(_texts(node, "probabilities"))
        for result in " ".join(_texts(node, "resultingstates")).split():
            body += "".join(f" {int(state == result)}" for state in outline.states[name])
        outline.define([name, *" ".join(_texts(node, "parents")).split()], body)
    state = '<state id=""/>'
    tidy = "".join(
        f'<cpt id="{alias}">{state * len(outline.states[name])}'
        f"<probabilities>{outline.numbers(name, family.body)}</probabilities></cpt>"
        for name, (alias, *_), family in outline.tables()
    )
    reader = XDSLReader(string=f'<smile id=""><nodes>{tidy}</nodes></smile>')
    return outline.model(reader.variable_CPD)


def _xml(content: bytes) -> ElementTree.Element:
    if b"<!ENTITY" in content:
        raise ModelError("it defines XML entities, which can expand without limit. Remove them.")
    try:
        root = ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise ModelError(f"it is not valid XML ({error}). Check that it is complete.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _texts(node: ElementTree.Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in node.findall(tag)]


def _refuse_kind(name: str, kind: str, allowed: tuple[str, ...]) -> None:
    if kind not in allowed:
        raise ModelError(
            f"variable {name!r} is a {kind} node. Convert it to a chance node with a full table."
        )


READERS: dict[str, Callable[[bytes], Model]] = {
    ".bif": read_bif,
    ".net": read_net,
    ".xdsl": read_xdsl,
    ".xml": read_xmlbif,
    ".xmlbif": read_xmlbif,
}
