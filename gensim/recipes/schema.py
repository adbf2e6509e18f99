"""The keys that every recipe has, and the kinds of value that tasks build theirs from.

docs/recipes.md describes them for users.
"""

import re
from collections.abc import Iterator, Mapping, Set
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from causal_gensim.formats.yaml_text import Place
from causal_gensim.generators.documents import model_to_data
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import unknown

FORMAT_VERSION = 2
MAX_ROWS = 10**13
FIRST_PHASE = "development"
AUTO = "auto"


def plain_key(key: object) -> str:
    """Return a key as the schema spells it, whatever its case and separators."""
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _integer(value: Any) -> Any:
    """Take 20,000, 20_000 and 2e4 for what they mean."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        return value.replace(",", "")
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value):
        raise ValueError(f"the point in {value} is ambiguous. Write the number without it.")
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d\d?", value):
        return float(value)
    return value


def as_share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def _model(value: Any) -> Any:
    if isinstance(value, Model | LaggedModel):
        return model_to_data(value)
    if not isinstance(value, str | dict):
        raise ValueError("use a built-in model's name, a file's path, or a mapping with variables.")
    return value


def _switch(value: Any) -> Any:
    try:
        return AUTO if lower(value) == AUTO else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError(f"{value!r} is not allowed. Use true, false or auto.") from None


def _name(value: Any) -> Any:
    if not re.fullmatch(r"\w[\w.-]{0,99}", str(value)):
        raise ValueError(f"{value!r} cannot start a file name. Use letters, digits, _ . and -.")
    return value


Integer = Annotated[int, BeforeValidator(_integer)]
Rows = Annotated[Integer, Field(ge=1, le=MAX_ROWS)]
Share = Annotated[float, BeforeValidator(as_share), Field(gt=0, le=1)]
Names = Annotated[list[str], BeforeValidator(listed)]
FileName = Annotated[str, BeforeValidator(_name)]
Switch = Annotated[Any, BeforeValidator(_switch)]
"""True, false or auto. A plan settles auto before anything else."""
Unused = tuple[Place, str]
"""A key with no effect, and the words that say why."""


class Section(BaseModel):
    """A group of keys. A key left empty takes its default."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return {} if data is None else data
        seen = set()
        for key in data:
            if plain_key(key) not in cls.model_fields or plain_key(key) in seen:
                known = plain_key(key) in seen
                message = "it is given twice." if known else unknown("key", key, cls.model_fields)
                raise PydanticCustomError("key", "{message}", {"key": key, "message": message})
            seen.add(plain_key(key))
        return {plain_key(key): value for key, value in data.items() if value is not None}

    def changed(self, why: str, *keys: str, at: Place = ()) -> list[Unused]:
        """List those of some unused keys that differ from their defaults."""
        fields = type(self).model_fields
        return [((*at, key), why) for key in keys if getattr(self, key) != fields[key].default]


class SampleSettings(Section):
    rows: Rows


class Recipe(Section):
    format_version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    name: FileName
    seed: Annotated[int, Field(ge=0)] | None = None
    phase: str = FIRST_PHASE
    needs: str | None = None
    made_with: dict[str, Any] | None = None
    model: Annotated[Any, BeforeValidator(_model)] = None
    show_names: Switch = False

    def unused_keys(self, typed: Set[str | int]) -> Iterator[Unused]:
        """Yield each key that has no effect. `typed` are those that an override has touched."""
        if "made_with" in typed:
            yield ("made_with",), "as it only records how the stored model was made"
