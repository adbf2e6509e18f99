"""`export_croissant`: a Croissant 1.0 record of a release's public data, with those data as CSV."""

import json
import logging
import mimetypes
import shutil
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from causal_gensim.exporting import descriptions
from causal_gensim.exporting.files import (
    column_names,
    experiment_rows,
    exportable,
    labelled_rows,
    write_table,
)
from causal_gensim.exporting.provenance import provenance
from causal_gensim.formats.outputs import check_folder, output_folder
from causal_gensim.formats.text import PathLike, as_path, csv_text, inert, write_text
from causal_gensim.noise.errors import listing
from causal_gensim.recipes.loading import Origin, load_recipe
from causal_gensim.recipes.schema import Recipe
from causal_gensim.releases.accepted import public_files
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
_CONFORMS_TO = ["http://mlcommons.org/croissant/1.0", "http://mlcommons.org/croissant/RAI/1.0"]
_MEDIA_TYPES = {".h5": "application/x-hdf5", ".md": "text/markdown"} | dict.fromkeys(
    (".param", ".manip", ".calib"), "text/plain"
)
_DATA_TYPES = {str: "sc:Text", int: "sc:Integer", float: "sc:Float", bool: "sc:Boolean"}
_ANY_BYTES = "application/octet-stream"
_VIDEO_CLAMPS = "public/clamps.csv"

Node = dict[str, Any]


class _Contents(NamedTuple):
    record_sets: list[Node]
    sources: dict[str, list[str]]
    """For each file that was written, the release's public files whose content it holds."""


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
    data = f"{record.stem}_data"
    check_folder(record.parent, force=force, names=[record.name])
    public = public_files(opened)
    recipe, origin = load_recipe(opened._file("private/recipe.yaml"), {})
    with output_folder(record.parent, force=force, shared=True) as root:
        (folder := root / data).mkdir()
        if opened.kind == "video":
            sets, sources = _clips(opened, folder)
        else:
            sets, sources = _tables(opened, recipe, origin, folder)
        held = {part for names in sources.values() for n in names for part in opened._parts(n)}
        for name in public:
            if name not in held:
                _copy(opened, name, folder / name)
                sources[name] = [name]
        files = [_file_object(folder, place, sources[place]) for place in sorted(sources)]
        given = {
            "license": license,
            "url": url,
            "creator": creator and {"@type": "sc:Organization", "name": creator},
        }
        said = _about(opened, recipe) | {key: value for key, value in given.items() if value}
        text = json.dumps(said | {"distribution": files, "recordSet": sets}, indent=2)
        write_text(root / record.name, text + "\n")
    if absent := [f"--{key}" for key in given if not given[key]]:
        log.warning("Before you publish the record, give %s.", listing(absent))
    return record


def _copy(release: Release, name: str, copy: Path) -> None:
    """An accepted file need not be as it was built. `Release._file` reports one that is gone."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path if (path := release.path / name).is_file() else release._file(name), copy)


def _file_object(folder: Path, place: str, sources: Sequence[str]) -> Node:
    kind = _MEDIA_TYPES.get(Path(place).suffix) or mimetypes.guess_type(place)[0]
    node = {"@type": "cr:FileObject", "@id": quote(place), "name": place}
    if sources:
        node["description"] = f"Holds the release's {', '.join(sources)}."
    return node | {
        "contentUrl": f"{folder.name}/{place}",
        "encodingFormat": "text/csv" if place.endswith(".csv") else kind or _ANY_BYTES,
        "sha256": sha256(folder / place),
    }


def _tables(release: Release, recipe: Recipe, origin: Origin, folder: Path) -> _Contents:
    names, count = column_names(release), release.manifest["features"]
    said, found = descriptions.of_columns(release, recipe, origin), _Contents([], {})

    def table(name: str, about: str, meanings: list[str], rows: Any, held: list[str]) -> Node:
        file, titles = f"{name}.csv", names[: len(meanings)]
        integer = write_table(folder / file, titles, rows)
        fields = [
            _column(name, file, inert(title), int if whole else float) | {"description": meaning}
            for title, whole, meaning in zip(titles, integer, meanings, strict=True)
        ]
        found.sources[file] = [source for source in held if release._parts(source)]
        found.record_sets.append(node := _record_set(name, about, fields))
        return node

    stems = [f"{name}_train" for name in release.sets or [release.name]]
    held = [file for stem in stems for file in (release._data_name(stem), f"public/{stem}.targets")]
    about, rows = descriptions.of_training(release, recipe), labelled_rows(release, stems[0])
    splits = [table("train", about, said, rows, held)]
    if len(names) > count:
        label = splits[0]["field"][-1]
        label["dataType"] = [label["dataType"], "cr:Label"]
    if mask := experiment_rows(release):
        about, held = "Which training cells were manipulated.", [f"public/{s}.manip" for s in stems]
        table("train_manipulated", about, ["1 if it was manipulated, or 0."] * count, mask, held)
    for name in release.sets:
        if (file := release._data_name(f"{name}_test")).startswith("public/"):
            about = descriptions.of_test_set(release, recipe, name)
            splits.append(
                table(name, about, said[:count], release._batches(f"{name}_test"), [file])
            )
    for node in splits:
        _add_split(node, {"fileProperty": "filename"}, r"^(.+)\.csv$")
    found.record_sets.append(_splits([node["name"] for node in splits[1:]]))
    if clamps := [
        c for name in release.sets for c in descriptions.disclosed(release, recipe, name)
    ]:
        about = "The test sets' disclosed manipulations. Rows and columns count from 1."
        found.record_sets.append(_inline("manipulations", about, clamps))
    if recipe.grid:
        about = (
            f"The features lie column by column on a grid {recipe.grid.height} high and "
            f"{recipe.grid.width} wide. A calibrant's true value is 0. All counts are from 1."
        )
        found.record_sets.append(_inline("grid", about, descriptions.grid_cells(release, recipe)))
    return found


def _clips(release: Release, folder: Path) -> _Contents:
    rows, sources = [], dict[str, list[str]]({"clips.csv": []})
    for file in release.manifest["files"]:
        if file.startswith("public/train/"):
            place = file.removeprefix("public/")
            _copy(release, file, copy := folder / place)
            rows.append((copy.parent.name, int(copy.stem[1:]), place))
            sources[place] = [file]
    types: dict[str, type] = {"folder": str, "clip": int, "file": str}
    write_text(folder / "clips.csv", csv_text([list(types), *sorted(rows)]))
    about = "The training clips. Each file has its frames at /X/value/X/value."
    clips = _record_set("clips", about, _columns("clips", "clips.csv", types))
    _add_split(clips, {"column": "file"}, "^(train)/.*$")
    sets = [clips, _splits([])]
    if release._parts(_VIDEO_CLAMPS) and release._file(_VIDEO_CLAMPS).read_bytes().count(b"\n") > 1:
        types = {"clip": int, "factor": str, "kind": str, "value": float}
        types |= {"first_frame": int, "last_frame": int}
        about = (
            "The disclosed manipulations in the stream of test clips, which the organisers keep."
        )
        fields = _columns("manipulations", _VIDEO_CLAMPS, types)
        sets.append(_record_set("manipulations", about, fields))
    return _Contents(sets, sources)


def _record_set(name: str, about: str, fields: list[Node]) -> Node:
    node = {"@type": "cr:RecordSet", "@id": quote(name), "name": name}
    return node | {"description": about, "field": fields}


def _field(table: str, title: str, kind: type) -> Node:
    identifier = f"{quote(table)}/{quote(title, safe='')}"
    return {"@type": "cr:Field", "@id": identifier, "name": title, "dataType": _DATA_TYPES[kind]}


def _column(table: str, file: str, title: str, kind: type) -> Node:
    source = {"fileObject": {"@id": quote(file)}, "extract": {"column": title}}
    return _field(table, title, kind) | {"source": source}


def _columns(table: str, file: str, types: Mapping[str, type]) -> list[Node]:
    return [_column(table, file, title, kind) for title, kind in types.items()]


def _inline(name: str, about: str, rows: Sequence[Mapping[str, Any]]) -> Node:
    """Return a record set whose rows are in the record itself."""
    fields = [_field(name, title, type(value)) for title, value in rows[0].items()]
    data = [{f"{name}/{title}": value for title, value in row.items()} for row in rows]
    return _record_set(name, about, fields) | {"data": data}


def _splits(test_sets: Sequence[str]) -> Node:
    rows = [{"name": "train", "url": "cr:TrainingSplit"}]
    rows += [{"name": name, "url": "cr:TestSplit"} for name in test_sets]
    node = _inline("splits", "The splits whose data are public.", rows)
    node["field"][1]["dataType"] = ["sc:URL", "cr:Split"]
    return node | {"dataType": "cr:Split", "key": {"@id": "splits/name"}}


def _add_split(node: Node, extract: Mapping[str, str], pattern: str) -> None:
    """Give a record set a last field, which refers to its split."""
    title, taken = "split", {field["name"] for field in node["field"]}
    while title in taken:
        title += "_"
    source = node["field"][0]["source"] | {"extract": extract, "transform": {"regex": pattern}}
    field = {"source": source, "references": {"field": {"@id": "splits/name"}}}
    node["field"].append(_field(node["name"], title, str) | field)


def _about(release: Release, recipe: Recipe) -> Node:
    known = provenance(release, recipe)
    maker, today = f"causal-gensim {release.manifest['package_version']}", datetime.now(UTC).date()
    if release.kind == "video":
        use = "forecasting video"
    elif release.manifest["task"]["target"] is None:
        use = "causal discovery"
    else:
        use = "prediction under manipulation"
    description = f"{known.source} A benchmark for {use}. public/README.md has its rules."
    if recipe.private_test_data or release.kind == "video":
        description += " The organisers keep the test data."
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": _CONFORMS_TO,
        "name": release.name,
        "description": description,
        "version": "1.0.0",
        "datePublished": today.isoformat(),
        "citeAs": f"{release.name}, a dataset made with {maker} ({today.year}).",
        "rai:hasSyntheticData": known.synthetic,
        "rai:dataUseCases": f"Comparing methods for {use}.",
        "rai:dataLimitations": "Success here does not show that a method finds causes in nature.",
        "rai:dataBiases": known.biases,
        "rai:personalSensitiveInformation": known.privacy,
        "rai:dataSocialImpact": "A benchmark only. No decision about people should rest on it.",
        "prov:wasDerivedFrom": known.source,
        "prov:wasGeneratedBy": maker,
    }
