"""Finding a recipe, applying overrides, and saying where in it something is wrong."""

import copy
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from causal_gensim.formats.models import CATALOGUE, load_model
from causal_gensim.formats.text import MIB, PathLike, as_path, decode, read_bytes
from causal_gensim.formats.yaml_text import Place, parse_yaml, scalar
from causal_gensim.generators.documents import model_from_data
from causal_gensim.noise.errors import RecipeError, located, unknown
from causal_gensim.presets import preset_names, preset_text
from causal_gensim.recipes.schema import FORMAT_VERSION, Recipe, Section, plain_key

MAX_RECIPE_BYTES = 16 * MIB
# Format version 1 spelled these defaults out in the stored recipe of every task.
_ALWAYS_STORED = {
    **{"format": "challenge", "train_rows": 2000, "test_rows": 10_000, "confounders": 0},
    **{"hidden": [], "experiments": [], "shuffle_columns": "true"},
    **{"one_hot": "false", "private_test_data": "false"},
    "test_sets": [
        {"disclosed": "false", "twins": "false", "probes": "natural", "strength": "0.39"}
    ],
}
S = TypeVar("S", bound=Section)
R = TypeVar("R", bound=Recipe)


@dataclass
class Origin:
    """Where a recipe's values came from: for messages, and for finding the files that it names."""

    label: str
    folder: Path = Path()
    lines: dict[Place, int] = field(default_factory=dict)
    overridden: set[Place] = field(default_factory=set)
    preset: bool = False
    files: list[Path] = field(default_factory=list)
    """Those that the recipe has been found to name."""
    _model: Any = None

    def model(self, given: Any) -> Any:
        """Return the static or lagged model that the key `model` gives, if any. It is read once."""
        if given is not None and self._model is None:
            with self.at("model"):
                if not isinstance(given, str):
                    self._model = model_from_data(given)
                elif given.lower() in CATALOGUE:
                    self._model = load_model(given)
                else:
                    self._model = load_model(self.path(given, "model"))
        return self._model

    def is_overridden(self, place: Place) -> bool:
        """Say whether an override set this place, something around it or something in it."""
        spelled = _spelling(place)
        return any(own[: len(spelled)] == spelled[: len(own)] for own in self.overridden)

    def describe(self, place: Place) -> str:
        spelled = _spelling(place)
        prefixes = [spelled[:length] for length in range(len(spelled), 0, -1)]
        lines = [self.lines[prefix] for prefix in prefixes if prefix in self.lines]
        line = f": line {lines[0]}" if lines and self.overridden.isdisjoint(prefixes) else ""
        return self.label + line + (f": {'.'.join(map(str, place))}" if place else "")

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Report errors raised inside as errors of the recipe's value at `place`."""
        with located(self.describe(place), RecipeError):
            yield

    def path(self, given: str, *place: str) -> Path:
        """Resolve a path: from the recipe's folder, or as typed if it came as an override."""
        path = as_path(given)
        typed = any(place[:length] in self.overridden for length in (1, 2))
        self.files.append(path if typed else self.folder / path)
        return self.files[-1]


@dataclass
class Draft:
    """A recipe that is read, and of which only the keys that all tasks share are checked."""

    data: dict[str, Any]
    common: Recipe
    origin: Origin

    def get(self, key: str) -> Any:
        return next((value for own, value in self.data.items() if plain_key(own) == key), None)

    def foreign_keys(self, kind: type[Recipe]) -> list[str]:
        """Return the keys that a task does not have, but for those that ask for nothing."""
        given = ((key, value) for key, value in self.data.items() if value is not None)
        return [
            key
            for key, value in given
            if plain_key(key) not in kind.model_fields and value != _ALWAYS_STORED.get(key)
        ]

    def checked(self, kind: type[S]) -> S:
        own = {k: v for k, v in self.data.items() if plain_key(k) in kind.model_fields}
        return validated(kind, own, self.origin)


def read_recipe(source: PathLike | Mapping[str, Any], overrides: Mapping[str, Any]) -> Draft:
    """Read a recipe from a preset's name, a YAML file or a mapping."""
    data, origin, name = _read(source)
    for key, value in checked_overrides(overrides).items():
        with located(f"cannot set {key}", RecipeError):
            _override(data, key.split("."), os.fspath(value) if isinstance(value, Path) else value)
        origin.overridden.add(_spelling(tuple(key.split("."))))
    given = {plain_key(key): value for key, value in data.items() if value is not None}
    if isinstance(version := given.get("format_version"), int) and version > FORMAT_VERSION:
        raise RecipeError(
            f"{origin.label}: it has format version {version}, and this causal-gensim reads up "
            f"to {FORMAT_VERSION}. Upgrade causal-gensim."
        )
    if "name" not in given:
        _override(data, ["name"], re.sub(r"[^\w.-]+|^\W", "_", name))
    shared = {key: value for key, value in data.items() if plain_key(key) in Recipe.model_fields}
    return Draft(data, validated(Recipe, shared, origin), origin)


def checked_overrides(given: Mapping[str, Any] | None) -> dict[str, Any]:
    if given is None:
        return {}
    if not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise RecipeError("overrides must map recipe keys to values.")
    return dict(given)


def validated(section: type[S], data: dict[str, Any], origin: Origin) -> S:
    try:
        return section.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors(include_url=False)[0]
        place, message = error["loc"], error["msg"].removeprefix("Value error, ")
        if error["type"] == "key":
            place = (*place, error["ctx"]["key"])
        elif error["type"] == "model_type":
            message = f"{error['input']!r:.60} is not a mapping. Give keys and values here."
        elif error["type"] == "missing":
            message = "this key is needed. Add it."
        elif error["type"] != "value_error":
            message = f"{error['input']!r:.60} is not allowed. {message.replace('Input', 'It')}."
        raise RecipeError(f"{origin.describe(place)}: {message}") from None


def load_settings(settings: Iterable[str], section: type[S], flag: str) -> S:
    """Return the `section` that some KEY=VALUE settings of a flag describe."""
    data: dict[str, Any] = {}
    for key, value in map(parse_setting, settings):
        _override(data, key.split("."), value)
    return validated(section, data, Origin(flag))


def parse_setting(text: str) -> tuple[str, Any]:
    """Read the KEY=VALUE of `--set`. A value in brackets or quotes is YAML; any other is itself."""
    key, equals, value = (part.strip() for part in text.partition("="))
    with located(f"--set {text}", RecipeError):
        if not (key and equals):
            raise RecipeError("write it as KEY=VALUE.")
        return key, parse_yaml(value)[0] if value.startswith(tuple("[{'\"")) else scalar(value)


def recipe_text(recipe: Recipe) -> str:
    """Spell out every top-level key, so that a later change of a default cannot alter it."""
    data = recipe.model_dump(mode="json", exclude_none=True)
    if record := data.pop("made_with", None):
        data["made_with"] = record  # It has no effect, so it comes last.
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_data(self, data: Any) -> Any:
        # Fractions and truth values are read as text, and must be written back the same way.
        if isinstance(data, str) and re.fullmatch(r"true|false|-?\d+\.\d+(e[-+]\d+)?", data):
            kind = "bool" if data.isalpha() else "float"
            return self.represent_scalar(f"tag:yaml.org,2002:{kind}", data)
        return super().represent_data(data)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        flat = not any(isinstance(item, dict) for item in sequence)
        return super().represent_sequence(tag, sequence, flat)


def _read(source: PathLike | Mapping[str, Any]) -> tuple[dict[str, Any], Origin, str]:
    if isinstance(source, Mapping):
        data = {k: os.fspath(v) if isinstance(v, Path) else v for k, v in source.items()}
        return copy.deepcopy(data), Origin("recipe"), "dataset"
    path = as_path(source)
    if isinstance(source, str) and source.lower() in preset_names():
        name = source.lower()
        return parse_yaml(preset_text(name))[0], Origin(f"preset {name}", preset=True), name
    if not path.suffix and not path.exists():
        raise RecipeError(f"{unknown('preset', str(source), preset_names())} Or give a YAML file.")
    return *read_yaml_file(path), path.stem


def read_yaml_file(path: Path) -> tuple[dict[str, Any], Origin]:
    with located(path, RecipeError):
        data, lines = parse_yaml(decode(read_bytes(path, MAX_RECIPE_BYTES)).replace(":\xa0", ": "))
        if not isinstance(data, dict):
            raise RecipeError(
                "it holds no `key: value` lines. `gensim init lucas` prints a recipe."
            )
    spelled = {_spelling(place): line for place, line in lines.items()}
    return data, Origin(str(path), path.parent, spelled)


def _spelling(place: Place) -> Place:
    return tuple(map(plain_key, place))


def _override(data: Any, parts: list[str], value: Any) -> None:
    key: str | int
    if isinstance(data, list):
        if not parts[0].isdecimal() or int(parts[0]) > len(data):
            raise RecipeError(f"{parts[0]!r} is no position in that list. Use 0 to {len(data)}.")
        key = int(parts[0])
        if key == len(data):
            data.append(None)
    else:
        alike = [name for name in data if plain_key(name) == plain_key(parts[0])]
        key = alike[0] if len(alike) == 1 else parts[0]
        data.setdefault(key, None)
    if len(parts) == 1:
        data[key] = value
        return
    if data[key] is None:
        data[key] = {}
    if not isinstance(data[key], dict | list):
        raise RecipeError(f"{parts[0]} is {data[key]!r}, which has no keys. Set it as a whole.")
    _override(data[key], parts[1:], value)


def effective_recipe(draft: Draft, kind: type[R], task: str) -> R:
    """Refuse a key with no effect. Drop it if a preset or an older stored recipe brought it."""
    origin = draft.origin
    if foreign := draft.foreign_keys(kind):
        where = origin.describe((foreign[0],))
        raise RecipeError(f"{where}: this does not apply to {task}. Remove it.")
    recipe = draft.checked(kind)
    inherited = origin.preset or recipe.format_version < FORMAT_VERSION
    for place, need in list(recipe.unused_keys({place[0] for place in origin.overridden})):
        if origin.is_overridden(place) or not inherited:
            raise RecipeError(f"{origin.describe(place)}: this has no effect {need}. Remove it.")
        recipe = _reset(recipe, place)
    return recipe


def _reset(value: Any, place: Place) -> Any:
    """Return a section or a list in which the key at `place` has its default."""
    key, *rest = place
    if isinstance(key, int):
        inner = _reset(value[key], tuple(rest)) if rest else value[key]
        return [*value[:key], inner, *value[key + 1 :]]
    if rest:
        inner = _reset(getattr(value, key), tuple(rest))
    else:
        inner = type(value).model_fields[key].default
    return value.model_copy(update={key: inner})
