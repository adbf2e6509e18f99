"""The keys of a context. docs/benchmarks.md describes them for users."""

import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WrapValidator

from causal_gensim.formats.text import PathLike, as_path
from causal_gensim.recipes.loading import Origin, read_yaml_file, validated
from causal_gensim.recipes.schema import Names, Section, listed, plain_key

MAX_RUNS = 100_000


def _local(entry: Any) -> Any:
    if isinstance(entry, Mapping) and "id" in map(plain_key, entry):
        raise ValueError(
            "an id names an item on CausalBench's server, and bench needs local files. Download "
            "its zip, and give that file's path in place of the id and version."
        )
    return entry


def _entries(value: Any) -> Any:
    return [{"path": e} if isinstance(e, str | int) else _local(e) for e in listed(value)]


def _seeds(value: Any, checked: Callable[[Any], Any]) -> Any:
    """A count becomes a range, which takes no time or memory however many there are."""
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    if isinstance(value, int) and value > MAX_RUNS:
        raise ValueError(f"that is past the limit of {MAX_RUNS:,} runs. To give seeds, list them.")
    if isinstance(value, int) and value < 1:
        raise ValueError("use a count of 1 or more, or a list of seeds.")
    return range(value) if isinstance(value, int) else checked(value)


class DatasetEntry(Section):
    path: str | None = None
    recipe: Any = None
    name: str | None = None
    seeds: (
        Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1), WrapValidator(_seeds)]
        | None
    ) = None
    set: dict[str, Any] = {}
    sweep: dict[str, Annotated[list[Any], BeforeValidator(listed), Field(min_length=1)]] = {}
    environments: Names | None = None
    mapping: dict[str, str] = {}


class ComponentEntry(Section):
    path: str
    name: str | None = None
    hyperparameters: dict[str, Any] = {}


Components = Annotated[list[ComponentEntry], BeforeValidator(_entries), Field(min_length=1)]


class Context(Section):
    type: str = "context"
    name: str | None = None
    description: str = ""
    task: Annotated[str, BeforeValidator(_local)]
    datasets: Annotated[list[DatasetEntry], BeforeValidator(_entries), Field(min_length=1)]
    models: Components
    metrics: Components | None = None
    timeout: Annotated[float, Field(gt=0, le=1e8)] = 600

    @property
    def file_name(self) -> str:
        """As much of the name as can stand in a file's name."""
        plain = re.sub(r"[^\w.-]+", "-", self.name or "").strip(".-")
        return plain.encode()[:200].decode(errors="ignore")


def load_context(source: PathLike) -> tuple[Context, Origin]:
    data, origin = read_yaml_file(as_path(source))
    return validated(Context, data, origin), origin
