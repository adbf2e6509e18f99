"""Reading YAML as plain data, with the line of every value.

Only whole numbers and null are recognised; every other scalar stays as it was spelled, for its
reader to convert. YAML's own rules would turn the state `no` into False and `010` into 8.
Hyperparameters have no reader that knows their types, so there it is kept which text had no quotes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from causal_gensim.noise.errors import GensimError

MAX_DEPTH = 32
MAX_VALUES = 2_000_000

Place = tuple[str | int, ...]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Unquoted(str):
    """A hyperparameter's value that was written without quotes."""

    def typed(self) -> Any:
        """Return the number, truth value, null or text that it stands for."""
        text = str(self)
        if re.fullmatch(r"[-+]?(0[\d_]+|\d+(:\d+)+)", text):
            raise GensimError(f"YAML readers differ on {text}. Quote it, or write a plain number.")
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+", text):  # PyYAML has 1e-3 as text.
            return float(text)
        resolver: Any = yaml.resolver.Resolver()
        kind = resolver.resolve(yaml.ScalarNode, text, (True, False)).rpartition(":")[2]
        return yaml.safe_load(text) if kind in ("bool", "int", "float", "null") else text


def scalar(text: str) -> str | int | None:
    if text in ("", "~", "null"):
        return None
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,99}", text) else text


def parse_yaml(text: str) -> tuple[Any, dict[Place, int]]:
    """Return a document's data, and the line number of each place in it."""
    if _rough_count(text) > MAX_VALUES:
        raise GensimError(
            f"it is past the limit of {MAX_VALUES:,} values. "
            "Move a large model to a file of its own."
        )
    reader = _Reader(yaml.parse(text, _LOADER))
    try:
        documents = [
            reader.value(next(reader.events), ())
            for event in reader.events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
    except yaml.YAMLError as error:
        mark, sample = getattr(error, "problem_mark", None), getattr(error, "sample", error)
        raise GensimError(
            f"line {mark.line + 1 if mark else 1}: this is not valid YAML "
            f"({' '.join(str(sample).split())}). Check colons and quotes, and indent with spaces."
        ) from None
    documents = [document for document in documents if document is not None]
    if len(documents) > 1:
        raise GensimError("it holds several YAML documents. Keep one.")
    return (_copied(documents[0]) if documents else None), reader.lines


def _rough_count(text: str) -> int:
    """Count values by their punctuation, which takes a hundredth of the time of parsing."""
    in_brackets = sum(map(text.count, ",[{\n")) - text.count(",\n")
    in_blocks = sum(map(text.count, ("- ", ": ", ":\n")))
    return max(in_brackets, in_blocks)


def _copied(value: Any, *, marked: bool = False) -> Any:
    """Give each alias a copy of its own. Only hyperparameters stay marked as Unquoted."""
    if isinstance(value, dict):
        return {
            key: _copied(item, marked=marked or key.strip().lower() == "hyperparameters")
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_copied(item, marked=marked) for item in value]
    return str(value) if isinstance(value, Unquoted) and not marked else value


@dataclass
class _Reader:
    """Builds data from parser events, which lets the limits stop it before any damage is done."""

    events: Iterator[Any]
    lines: dict[Place, int] = field(default_factory=dict)
    anchors: dict[str, tuple[Any, int, int]] = field(default_factory=dict)
    """Each one's data, its number of values and its depth."""
    count: int = 0
    deepest: int = 0

    def value(self, event: Any, place: Place) -> Any:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise GensimError(f"line {line}: *{event.anchor} is not defined above. Quote it.")
            value, count, depth = self.anchors[event.anchor]
            self._spend(len(place) + depth, line, count)
            return value  # `_copied` makes the copy, once the whole is known to fit.
        count_before, deepest_before = self.count, self.deepest
        self.deepest = 0
        self._spend(len(place), line)
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise GensimError(
                f"line {line}: YAML tags such as {event.tag} are not read. Remove it."
            )
        result: Any
        if isinstance(event, yaml.ScalarEvent):
            result = event.value
            if event.implicit[0] and isinstance(result := scalar(result), str):
                result = Unquoted(result)
        elif isinstance(event, yaml.SequenceStartEvent):
            result = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                if len(place) < 4:
                    self.lines[(*place, len(result))] = item.start_mark.line + 1
                result.append(self.value(item, (*place, len(result))))
        else:
            result = self._mapping(place)
        if event.anchor:
            count, depth = self.count - count_before, self.deepest - len(place)
            self.anchors[event.anchor] = result, count, depth
        self.deepest = max(self.deepest, deepest_before)
        return result

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise GensimError(f"line {line}: a key must be a word. Nest one mapping per key.")
            if event.value in mapping:
                raise GensimError(f"line {line}: {event.value!r} is given twice. Keep one.")
            self.lines[(*place, event.value)] = line
            mapping[event.value] = self.value(next(self.events), (*place, event.value))
        if isinstance(mapping.get("<<"), dict):
            return {**mapping.pop("<<"), **mapping}
        return mapping

    def _spend(self, depth: int, line: int, count: int = 1) -> None:
        self.count += count
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH or self.count > MAX_VALUES:
            raise GensimError(
                f"line {line}: past the limit of {MAX_DEPTH} levels or {MAX_VALUES:,} values, "
                "aliases counted in full. Move a large model to a file of its own."
            )
