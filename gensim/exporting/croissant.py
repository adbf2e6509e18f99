"""`export_croissant`: a Croissant 1.0 record of a release's public data, with those data as CSV."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from causal_gensim.exporting.files import (
    column_names,
    experiment_rows,
    exportable,
    labelled_rows,
    write_table,
)
from causal_gensim.formats.outputs import check_folder, output_folder
from causal_gensim.formats.text import PathLike, as_path, csv_text, inert, write_text
from causal_gensim.noise.errors import listing
from causal_gensim.recipes.loading import load_recipe
from causal_gensim.releases.manifest import sha256
from causal_gensim.releases.release import Release

log = logging.getLogger(__name__)

RECORD = "croissant.json"
_TERMS = (
    "citeAs column field fileProperty fileObject fileSet extract format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate "
    "separator source subField transform equivalentProperty"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
# By where the rows come from: what they are, whose privacy they touch, and their biases.
_ORIGINS = {
    "model": (
        "Samples of a causal model.",
        "None: no row describes a person.",
        "The data have the form of their model, which may favour methods that assume that form.",
    ),
    "fitted": (
        "Samples of a causal model that was fitted to a real table.",
        "The rows are simulated, but not anonymous: values of the real table can recur in them.",
        "The biases of the real table carry over. The graph is true of the simulation only.",
    ),
    "real": (
        "Real data, to which any artificial variables were added.",
        "The data are real, and as personal or sensitive as their source.",
        "The biases of the real data carry over. Their causal structure is not known.",
    ),
}


def export_croissant(
    release: PathLike | Release,
    out: PathLike,
    *,
    license: str | None = None,
    creator: str | None = None,
    url: str | None = None,
    force: bool = False,
) -> Path:
    """Write a record, with the public data in a folder beside it, and return the record's path.

    `out` is a .json file, or a folder to hold croissant.json. `license` and `url` are addresses.
    `force` replaces an earlier record and its data.
    """
    opened, path = exportable(release), as_path(out)
    record = path if path.suffix.lower() in (".json", ".jsonld") else path / RECORD
    data, files, sets = f"{record.stem}_data", [], []
    check_folder(record.parent, force=force, names=[record.name])
    with output_folder(record.parent, force=force, shared=True) as root:
        (folder := root / data).mkdir()
        for name, types in (_clips if opened.kind == "video" else _tables)(opened, folder):
            sets.append(_record_set(name, types) | {"description": _described(opened, name)})
        for file in sorted(part for part in folder.rglob("*") if part.is_file()):
            place = file.relative_to(folder).as_posix()
            kind = "text/csv" if file.suffix == ".csv" else "application/x-hdf5"
            files.append(
                {"@type": "cr:FileObject", "@id": quote(place), "name": place}
                | {"contentUrl": f"{data}/{place}", "encodingFormat": kind, "sha256": sha256(file)}
            )
        given = {
            "license": license,
            "url": url,
            "creator": creator and {"@type": "sc:Organization", "name": creator},
        }
        said = _about(opened) | {key: value for key, value in given.items() if value}
        text = json.dumps(said | {"distribution": files, "recordSet": sets}, indent=2)
        write_text(root / record.name, text + "\n")
    if absent := [f"--{key}" for key in given if not given[key]]:
        log.warning("Before you publish the record, give %s.", listing(absent))
    return record


def _tables(release: Release, folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    names = column_names(release)
    tables = {"train": (names, labelled_rows(release, release._train_stem()))}
    if mask := experiment_rows(release):
        tables["train_manipulated"] = names[: release.manifest["features"]], mask
    for name in release.sets:
        if release._data_name(f"{name}_test").startswith("public/"):
            tables[name] = names[: release.manifest["features"]], release._batches(f"{name}_test")
    for name, (titles, rows) in tables.items():
        integer = zip(titles, write_table(folder / f"{name}.csv", titles, rows), strict=True)
        yield name, {inert(title): "Integer" if whole else "Float" for title, whole in integer}


def _clips(release: Release, folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    rows = []
    for file in release.manifest["files"]:
        if file.startswith("public/train/"):
            (copy := folder / file.removeprefix("public/")).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copyfile(release._file(file), copy)
            rows.append((copy.parent.name, int(copy.stem[1:]), file.removeprefix("public/")))
    write_text(folder / "clips.csv", csv_text([("folder", "clip", "file"), *sorted(rows)]))
    yield "clips", {"folder": "Text", "clip": "Integer", "file": "Text"}


def _described(release: Release, name: str) -> str:
    if name == "clips":
        return "The training clips. Each file has its frames at /X/value/X/value."
    if name == "train_manipulated":
        return "For each cell of the training rows, 1 if it was manipulated."
    if name not in release.sets:
        return "The training rows, with any target last. A state is given as its number, from 0."
    manipulated = release.manipulated(name)
    if f"public/{name}_feat.manip" in release.manifest["files"]:
        names = column_names(release)
        return f"Test rows, manipulated in: {', '.join(names[k - 1] for k in manipulated)}."
    return f"Test rows, {'with undisclosed' if manipulated else 'without'} manipulations."


def _record_set(name: str, types: Mapping[str, str]) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{quote(name)}/{quote(title, safe='')}",
            "name": title,
            "dataType": f"sc:{kind}",
            "source": {"fileObject": {"@id": quote(f"{name}.csv")}, "extract": {"column": title}},
        }
        for title, kind in types.items()
    ]
    return {"@type": "cr:RecordSet", "@id": quote(name), "name": name, "field": fields}


def _about(release: Release) -> dict[str, Any]:
    recipe = load_recipe(release._file("private/recipe.yaml"), {})[0]
    fitted = "fitted" if "table" in (recipe.made_with or ()) else "model"
    origin = fitted if "private/model.json" in release.manifest["files"] else "real"
    source, privacy, biases = _ORIGINS[origin]
    maker, today = f"causal-gensim {release.manifest['package_version']}", datetime.now(UTC).date()
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": release.name,
        "description": f"{source} A benchmark with manipulations, for a {release.kind} task.",
        "version": "1.0.0",
        "datePublished": today.isoformat(),
        "citeAs": f"{release.name}, a dataset made with {maker} ({today.year}).",
        "rai:hasSyntheticData": origin != "real" or release.kind != "video",
        "rai:dataUseCases": "Comparing causal discovery, and prediction under manipulation.",
        "rai:dataLimitations": "Success here does not show that a method finds causes in nature.",
        "rai:dataBiases": biases,
        "rai:personalSensitiveInformation": privacy,
        "rai:dataSocialImpact": "A benchmark only. No decision about people should rest on it.",
        "prov:wasDerivedFrom": source,
        "prov:wasGeneratedBy": maker,
    }
