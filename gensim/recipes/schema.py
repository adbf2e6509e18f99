"""The keys of a recipe. docs/recipes.md describes them for users."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from causal_gensim.generators.documents import model_to_data
from causal_gensim.generators.lagged.model import LaggedModel
from causal_gensim.generators.model import Model
from causal_gensim.noise.errors import unknown
from causal_gensim.noise.records import Record

FORMAT_VERSION = 2
MAX_ROWS = 10**13
MAX_TEST_SETS = 1000
MAX_EXPERIMENTS = 2000
MAX_VIDEO_STEPS = 15_000
NO_TARGET = "none"
FIRST_PHASE = "development"
AUTO = "auto"
SOURCES = ("model", "random", "genes", "table")
MODEL_KEYS = (
    "random",
    "genes",
    "series",
    "table",
    "read",
    "fit",
    "hidden",
    "confounders",
    "selection",
)
"""The keys whose whole effect is in the model that a release stores."""


def plain_key(key: object) -> str:
    """Return a key as the schema spells it, whatever its case and separators."""
    return re.sub(r"[-\s]+", "_", str(key).strip().lower())


def _lower(value: Any) -> Any:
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


def _amount(value: Any) -> Any:
    text = str(value).lower().replace(" ", "")
    if text.isdecimal():
        return int(text)
    if text == "all" or (re.fullmatch(r"\d+(\.\d+)?%", text) and float(text[:-1]) <= 100):
        return text
    raise ValueError(f"{value!r} is no amount. Use a count, a share such as 50%, or all.")


def _pick(value: Any) -> Any:
    roles = ("parents", "children", "spouses", "others")
    return dict.fromkeys(roles, "all") if _lower(value) == "all" else value


def _clamps(value: Any) -> Any:
    if _lower(value) == "all":
        return "all"
    if isinstance(value, Mapping):
        return {str(k): v.to_data() if isinstance(v, Record) else v for k, v in value.items()}
    names = listed(value)
    if all(isinstance(name, str | int) for name in names):
        return [str(name) for name in names]
    raise ValueError("use a list of variables, a mapping from variables to values, or all.")


def _share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def _count_or_names(value: Any) -> Any:
    if isinstance(value, int) and value < 1:
        raise ValueError("use a count of 1 or more, or a list of variables.")
    return value if isinstance(value, int) else [str(name) for name in listed(value)]


def _spacing(value: int) -> int:
    if value == 1:
        raise ValueError("that leaves no cell for features. Use 2 or more, or 0 for no calibrants.")
    return value


def _pair(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _range(value: tuple[float, float]) -> tuple[float, float]:
    if not 0 < value[0] <= value[1]:
        raise ValueError("use a positive number, or a least and a greatest one.")
    return value


def _model(value: Any) -> Any:
    if isinstance(value, Model | LaggedModel):
        return model_to_data(value)
    if not isinstance(value, str | dict):
        raise ValueError("use a built-in model's name, a file's path, or a mapping with variables.")
    return value


def _switch(value: Any) -> Any:
    try:
        return AUTO if _lower(value) == AUTO else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError(f"{value!r} is not allowed. Use true, false or auto.") from None


def _name(value: Any) -> Any:
    if not re.fullmatch(r"\w[\w.-]{0,99}", str(value)):
        raise ValueError(f"{value!r} cannot start a file name. Use letters, digits, _ . and -.")
    return value


Integer = Annotated[int, BeforeValidator(_integer)]
Rows = Annotated[Integer, Field(ge=1, le=MAX_ROWS)]
Share = Annotated[float, BeforeValidator(_share), Field(gt=0, le=1)]
Names = Annotated[list[str], BeforeValidator(listed)]
FileName = Annotated[str, BeforeValidator(_name)]
Amount = Annotated[int | str, BeforeValidator(_amount)]
Format = Annotated[Literal["challenge", "csv", "parquet", "hdf5"], BeforeValidator(_lower)]
Switch = Annotated[Any, BeforeValidator(_switch)]
"""True, false or auto. A plan settles auto before anything else."""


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


class ClampRecipe(Section):
    clamps: Annotated[Any, BeforeValidator(_clamps)] = None
    pick: Annotated[Pick | None, BeforeValidator(_pick)] = None


class SetRecipe(ClampRecipe):
    disclosed: bool = False
    rows: Rows | None = None
    twins: bool = False
    probes: Annotated[Literal["natural", "random", "adversarial"], BeforeValidator(_lower)] = (
        "natural"
    )
    strength: Share = 0.39
    window: tuple[Annotated[Integer, Field(ge=0)], Rows] | None = None


class ExperimentRecipe(ClampRecipe):
    share: Share
    one_at_a_time: bool = False


class RandomRecipe(Section):
    """The arguments of `random_model`."""

    n_variables: Integer = 20
    n_edges: Integer | None = None
    graph: Any = "erdos-renyi"
    mechanism: str = "linear"
    weights: str = "iscm"
    noise: str = "normal"
    target_states: int = 2

    @property
    def has_own_graph(self) -> bool:
        return not isinstance(self.graph, str) or bool(Path(self.graph).suffix)


class GenesRecipe(Section):
    """The arguments of `gene_network`."""

    n_genes: Integer = 999
    parents: int = 2
    children: int = 13
    spouses: int = 6
    positive_share: Share = 0.09


class SeriesRecipe(Section):
    """The arguments of `random_lagged_model`."""

    n_variables: Integer = 20
    n_edges: Integer | None = None
    min_lag: int = 0
    max_lag: int = 2
    bounded_share: Annotated[float, BeforeValidator(_share)] = 0.0
    n_hidden: int = 0
    noise: str = "normal"


class VideoClampRecipe(Section):
    kind: Annotated[Literal["hold", "shift"], BeforeValidator(_lower)] = "hold"
    share: Share
    factors: Names | None = None
    frames: Annotated[int, Field(ge=1)] = 16
    sd: Annotated[float, Field(gt=0, le=1000)] = 1.0
    disclosed: bool = False


class VideoRecipe(Section):
    footage: str | None = None
    scene: Annotated[Literal["head", "linear"], BeforeValidator(_lower)] = "head"
    size: Annotated[int, Field(ge=4, le=256)] = 32
    clip_frames: Annotated[int, Field(ge=4, le=2000)] = 125
    horizon: Annotated[int, Field(ge=1)] = 8
    activity_sd: Annotated[float, Field(ge=0, le=3)] = 0.85
    camera_noise: Annotated[float, Field(ge=0, le=1)] = 0.002
    field_sd: Annotated[float, Field(ge=0, le=1)] = 0.0
    rollouts: Annotated[int, Field(ge=1, le=10_000)] = 64
    clamps: list[VideoClampRecipe] = []


class ReadRecipe(Section):
    """The options of `read_table`."""

    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None
    missing: Names | None = None
    types: dict[str, str] | None = None
    transpose: bool | None = None


class FitRecipe(Section):
    """The options of `fit`."""

    max_parents: int = 5
    graph: Any = None
    required: Any = None
    forbidden: Any = None


class ProbesRecipe(Section):
    """The options of `add_probes`, and how a real table's rows are shared out."""

    n_random: Integer | None = None
    n_confounders: Integer | None = None
    n_effects: Integer | None = None
    real_parents: Any = None
    probe_parents: Any = None
    top_features: int | None = None
    nonlinearity: float | None = None
    noise: Annotated[float, BeforeValidator(_share)] | None = None
    flips: Annotated[float, BeforeValidator(_share)] | None = None
    ideal_rows: tuple[Rows, Rows] = (20_000, 10_000)
    share_rows: bool = False
    design: str | None = None


class SampleSettings(Section):
    rows: Rows


class FitSettings(Section):
    """What `gensim fit --set` can change."""

    read: ReadRecipe = ReadRecipe()
    fit: FitRecipe = FitRecipe()


class SelectionRecipe(Section):
    keep: dict[str, Any] | None = None
    variables: Annotated[Any, BeforeValidator(_count_or_names)] = 2
    share: Share = 0.5
    strength: float = 2.0


class NoiseRecipe(Section):
    sd: Annotated[float, Field(ge=0)] = 0.0
    misread: Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)] = 0.0
    variables: Names | None = None


class MissingRecipe(Section):
    share: Annotated[Share, Field(lt=1)] = 0.1
    depends_on: Annotated[Literal["nothing", "others", "itself"], BeforeValidator(_lower)] = (
        "nothing"
    )
    strength: float = 1.5
    variables: Names | None = None
    causes: dict[str, str] | None = None


class GridRecipe(Section):
    height: Annotated[int, Field(ge=1, le=1024)] | None = None
    width: Annotated[int, Field(ge=1, le=1024)] | None = None
    calibrant_spacing: Annotated[int, Field(ge=0), AfterValidator(_spacing)] = 10
    amplitude: Annotated[float, Field(ge=0)] = 6.3
    bumps: Annotated[int, Field(ge=1, le=1000)] = 10
    bump_sd: Annotated[tuple[float, float], BeforeValidator(_pair), AfterValidator(_range)] = (
        2.5,
        4.5,
    )


class QuantiseRecipe(Section):
    top: Annotated[Integer, Field(ge=1, le=10**9)] = 999
    scale: Annotated[Literal["column", "global"], BeforeValidator(_lower)] = "column"


class Recipe(Section):
    format_version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    name: FileName
    seed: Annotated[int, Field(ge=0)] | None = None
    phase: str = FIRST_PHASE
    needs: str | None = None
    made_with: dict[str, Any] | None = None
    model: Annotated[Any, BeforeValidator(_model)] = None
    show_names: Switch = False
    format: Format = "challenge"
    shard_rows: Rows | None = None
    hidden: Names = []
    target: str | None = None
    train_rows: Rows = 2000
    test_rows: Rows = 10_000
    test_sets: Annotated[list[SetRecipe], Field(max_length=MAX_TEST_SETS)] = [SetRecipe()]
    measurement_noise: NoiseRecipe | None = None
    missing: MissingRecipe | None = None
    quantise: QuantiseRecipe | None = None
    shuffle_columns: Switch = True
    private_test_data: bool = False
    random: RandomRecipe | None = None
    genes: GenesRecipe | None = None
    table: str | None = None
    read: ReadRecipe | None = None
    fit: FitRecipe | None = None
    confounders: Annotated[int, Field(ge=0)] = 0
    selection: SelectionRecipe | None = None
    probes: ProbesRecipe | None = None
    positive: Annotated[Names, Field(min_length=1)] | None = None
    experiments: Annotated[list[ExperimentRecipe], Field(max_length=MAX_EXPERIMENTS)] = []
    grid: GridRecipe | None = None
    one_hot: bool = False
    series: SeriesRecipe | None = None
    video: VideoRecipe | None = None
    steps: Rows | None = None
    train_clips: Annotated[Integer, Field(ge=1, le=100_000)] | None = None

    @property
    def has_real_rows(self) -> bool:
        return self.table is not None and self.probes is not None and self.fit is None
