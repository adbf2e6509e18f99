"""One model on one dataset, in a process of its own.

python -m causal_gensim.benching.single_run JOB.json RESULT.json
"""

import importlib.metadata
import json
import math
import re
import sys
import time
import traceback
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from causal_gensim.benching import causalbench_shim
from causal_gensim.formats import causalbench
from causal_gensim.noise.errors import GensimError, match


def main(job: Mapping[str, Any]) -> dict[str, Any]:
    causalbench_shim.install()
    sys.path += [
        str(Path(part["file"]).parent) for part in (job["model"], *job["metrics"].values())
    ]
    opened: set[str] = set()

    def note(event: str, given: tuple[Any, ...]) -> None:
        if event == "open" and given[1] == "r":
            opened.add(str(given[0]))

    sys.addaudithook(note)
    dataset = causalbench.read_dataset(Path(job["dataset"]))
    task = _load(job["task"], job["task"]["class_name"])()

    def inputs(wanted: Mapping[str, type]) -> dict[str, Any]:
        keys = {
            name: match("file", job["mapping"].get(name, name), dataset.files) for name in wanted
        }
        return _checked(
            {name: _read(dataset, key) for name, key in keys.items()}, wanted, "the dataset"
        )

    execute, given = _load(job["model"], "execute"), inputs(task.model_data_inputs())
    columns = {str(name) for part in given.values() for name in part.data.columns}
    start = time.perf_counter()
    output = execute(**given, **job["model"]["settings"], helpers=task.helpers())
    seconds = time.perf_counter() - start
    answers = _checked(output, task.metric_model_inputs(), "the model")
    truth = inputs(task.metric_data_inputs())
    for name, part in (truth | answers).items():
        if strange := sorted(set(map(str, getattr(part, "nodes", ()))) - columns):
            raise GensimError(f"the {name} has the node {strange[0]!r}, which is no column.")
    scores: dict[str, Any] = {}
    for name, metric in job["metrics"].items():
        try:
            parts = {key: part.copy(deep=True) for key, part in (truth | answers).items()}
            value = _load(metric, "evaluate")(
                **parts, **metric["settings"], helpers=task.helpers()
            )["score"]
            scores[name] = {
                "score": float(value) if value is not None and math.isfinite(value) else None
            }
        except Exception as error:
            scores[name] = {"status": "failed", "error": _reason(error)}
    code = "\n".join(part["code"] for part in (job["model"], *job["metrics"].values()))
    said = {"seconds": seconds, "packages": _packages(code), "scores": scores}
    return said | {"read": _own_files(opened, job["dataset"])} | _imports()


def _imports() -> dict[str, Any]:
    """Return every package that the run loaded, and the time of change of its first file."""
    names = sys.modules.keys() - sys.stdlib_module_names
    packages = sorted(n for n in names if "." not in n and not re.fullmatch(r"component\d+", n))
    files = (Path(getattr(sys.modules[name], "__file__", None) or "") for name in packages)
    times = {str(file): file.stat().st_mtime_ns for file in files if file.is_file()}
    return {"imports": packages, "package_files": times}


def _own_files(opened: set[str], dataset: str) -> dict[str, int]:
    """Return the time of change of each file and module of the user's that the run has read."""
    modules = (
        vars(m).get("__file__")
        for name, m in list(sys.modules.items())
        if not re.fullmatch(r"component\d+", name)
    )
    others = (sys.prefix, sys.base_prefix, dataset, str(Path.cwd()), "/proc/", "/sys/", "/dev/")
    names = {name for name in (*opened, *modules) if name and not name.endswith(".pyc")}
    files = (Path(name) for name in names if name.startswith("/") and not name.startswith(others))
    return {str(file): file.stat().st_mtime_ns for file in files if file.is_file()}


def _load(component: Mapping[str, Any], name: str) -> Any:
    module = types.ModuleType(f"component{len(sys.modules)}")
    module.__file__, sys.modules[module.__name__] = component["file"], module
    exec(compile(component["code"], component["file"], "exec"), vars(module))
    if not hasattr(module, name):
        raise GensimError(f"{Path(component['file']).name} defines no {name}.")
    return getattr(module, name)


def _read(dataset: causalbench.Dataset, key: str) -> Any:
    found: Any
    if dataset.kind(key) == causalbench.TABLE:
        frame, roles = dataset.frame(key)
        found = causalbench_shim.SpatioTemporalData(frame)
    else:
        roles = {role: role for role in causalbench_shim.SpatioTemporalGraph.roles}
        rows = [
            (cause, effect, 0, 0, size, lag) for cause, effect, lag, size in dataset.edges(key)[1]
        ]
        found = causalbench_shim.SpatioTemporalGraph(pd.DataFrame(rows, columns=list(roles)))
    found.index = roles
    return found


def _checked(given: Any, wanted: Mapping[str, type], source: str) -> dict[str, Any]:
    for name, kind in wanted.items():
        if not (isinstance(given, Mapping) and isinstance(given.get(name), kind)):
            raise GensimError(f"{source} must give a dict whose {name!r} is a {kind.__name__}.")
    return {name: given[name] for name in wanted}


def _packages(code: str) -> str:
    """Return the versions of what a model and its metrics import."""
    imported = {
        *re.findall(r"(?m)^\s*(?:from|import) (\w+)", code),
        "numpy",
        "pandas",
        "causal_gensim",
    }
    loaded = sorted(imported & sys.modules.keys() - sys.stdlib_module_names - {"causalbench"})
    versions = {name: getattr(sys.modules[name], "__version__", None) for name in loaded}
    if None in versions.values():  # This look-up is slow, so it comes second.
        owners = importlib.metadata.packages_distributions()
        versions |= {
            name: importlib.metadata.version(owners[name][0]) for name in loaded if name in owners
        }
    return " ".join(f"{name}=={version}" for name, version in versions.items())


def _reason(error: BaseException) -> str:
    if isinstance(error, GensimError):
        return str(error)[:1000]
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}: "
    return f"{where}{error}"[:1000]


if __name__ == "__main__":
    try:
        result = main(json.loads(Path(sys.argv[1]).read_bytes()))
    except Exception as failure:
        result = {"status": "failed", "error": _reason(failure)}
    Path(sys.argv[2]).write_text(json.dumps(result))
