"""The keys of a recipe. docs/recipes.md describes them for users."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from causal_gensim.noise.errors import unknown
from causal_gensim.noise.records import Record

FORMAT_VERSION = 1
MAX_ROWS = 10**13
MAX_TEST_SETS = 1000


def plain_key(key: object) -> str:
    """Return a key as the schema spells it, whatever its case and separators."""
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _integer(value: Any) -> Any:
    """Take 20,000, 20_000 and 2e4 for what they mean."""
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        return value.replace(",", "")
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?[eE]\+?\d\d?", value):
        return float(value)
    return value


def _amount(value: Any) -> Any:
    text = str(value).lower().replace(" ", "")
    if text.isdecimal():
        return int(text)
    if text == "all" or (re.fullmatch(r"\d+(\.\d+)?%", text) and float(text[:-1]) <= 100):
        return text
    raise ValueError(f"{value!r} is no amount. Use a count, a share such as 50%, or all.")


def _clamps(value: Any) -> Any:
    if _lower(value) == "all":
        return "all"
    if isinstance(value, Mapping):
        return {str(k): v.to_data() if isinstance(v, Record) else v for k, v in value.items()}
    names = _listed(value)
    if all(isinstance(name, str | int) for name in names):
        return [str(name) for name in names]
    raise ValueError("use a list of variables, a mapping from variables to values, or all.")


def _model(value: Any) -> Any:
    if not isinstance(value, str | dict):
        raise ValueError("use a built-in model's name, a file's path, or a mapping with variables.")
    return value


def _name(value: Any) -> Any:
    if not re.fullmatch(r"\w[\w.-]{0,99}", str(value)):
        raise ValueError(f"{value!r} cannot start a file name. Use letters, digits, _ . and -.")
    return value


Integer = Annotated[int, BeforeValidator(_integer)]
Rows = Annotated[Integer, Field(ge=1, le=MAX_ROWS)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Amount = Annotated[int | str, BeforeValidator(_amount)]
Format = Annotated[Literal["challenge", "csv", "parquet", "hdf5"], BeforeValidator(_lower)]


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


class Pick(Section):
    """How many variables to clamp in each role, as seen from the target."""

    parents: Amount = 0
    children_with_spouses: Amount = 0
    children_without_spouses: Amount = 0
    children: Amount = 0
    spouses: Amount = 0
    others: Amount = 0


class SetRecipe(Section):
    clamps: Annotated[Any, BeforeValidator(_clamps)] = None
    pick: Pick | None = None
    disclosed: bool = False
    rows: Rows | None = None

    @model_validator(mode="before")
    @classmethod
    def _pick_all(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and _lower(data.get("pick")) == "all":
            return {
                **data,
                "pick": dict.fromkeys(("parents", "children", "spouses", "others"), "all"),
            }
        return data


class Recipe(Section):
    format_version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    name: Annotated[str, BeforeValidator(_name)]
    seed: Annotated[int, Field(ge=0)] | None = None
    format: Format = "challenge"
    phase: str = "development"
    model: Annotated[Any, BeforeValidator(_model)] = None
    hidden: Names = []
    target: str | None = None
    positive: Annotated[Names, Field(min_length=1)] | None = None
    train_rows: Rows = 2000
    test_rows: Rows = 10_000
    test_sets: Annotated[list[SetRecipe], Field(max_length=MAX_TEST_SETS)] = [SetRecipe()]
    shuffle_columns: bool = True
    show_names: bool = False
    one_hot: bool = False
    private_test_data: bool = False
