"""One phase of a Codabench bundle: what participants get, and the little that the programs get."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from causal_gensim.auditing.baselines import baseline
from causal_gensim.exporting.files import write_zip
from causal_gensim.exporting.sources import modules_behind
from causal_gensim.formats.text import write_text
from causal_gensim.noise.errors import ReleaseError
from causal_gensim.releases.accepted import public_files
from causal_gensim.releases.manifest import MANIFEST
from causal_gensim.releases.release import Release
from causal_gensim.running.runs import default_budget
from causal_gensim.scoring.graph_entries import numbered_truth

_SCORING_SECONDS = 600
_FOR_CODE = ("public/train/", "public/clamps.csv")
_KIT = """\
# Starting kit

`sample_entry.zip` is a valid entry: upload it as it is to try the competition.

Zip your own files, and not the folder that holds them. The overview page describes them.
"""


def check_final(first: Release, final: Release) -> None:
    """Refuse a final phase of another challenge, or one whose answers the first gives away."""
    if (first.kind, first.name) != (final.kind, final.name):
        raise ReleaseError("the two phases differ in name or task. Build both from one recipe.")
    if first.kind in ("graph", "series"):
        numbered = [set(numbered_truth(release)[0]) for release in (first, final)]
        if numbered[0] == numbered[1] or set(first._edges()) == set(final._edges()):
            raise ReleaseError(
                "the two phases have the same graph: the answer cannot differ between phases of "
                "one model. For the final phase, build a release of another model."
            )
        return
    if first.kind == "video":
        answers = [_digests(release, "private/adapt/") for release in (first, final)]
        trained = _digests(first, "public/train/") <= _digests(final, "public/train/")
        footage = not any("private/model.json" in own.manifest["files"] for own in (first, final))
        together, same = trained or footage, bool(answers[0] & answers[1])
    else:
        stem = f"public/{first._train_stem()}."
        together = first.sets == final.sets and _digests(first, stem) == _digests(final, stem)
        tests = [f"public/{name}_test." for name in first.sets]
        same = any(_digests(first, test) == _digests(final, test) for test in tests)
    if not together:
        raise ReleaseError(
            "the two phases differ in training data or test sets. Build the second from the "
            "first's private/recipe.yaml, with --set phase=final."
        )
    if same:
        raise ReleaseError(
            "the two phases have the same answers. Build one with --set phase=final."
        )


def _digests(release: Release, start: str) -> set[str]:
    return {own for name, own in release.manifest["files"].items() if name.startswith(start)}


def write_phase(
    release: Release, root: Path, name: str, columns: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write a phase's folders, and return what competition.yaml says of its task and of itself."""
    folder, public = root / name, public_files(release)
    handed_out = public
    if release.kind == "video" and name == "final":
        # Any phase's files can be fetched from the first day, and these show the first's stream.
        handed_out = [f for f in public if not f.startswith((*_FOR_CODE, "public/preview."))]
    _copy(release, {f: f.removeprefix("public/") for f in handed_out}, folder / "public_data")
    _write_kit(release, folder)
    _write_program("score.py", "$input $output", folder / "scoring_program")
    write_text(folder / "scoring_program/columns.json", json.dumps(columns))
    (reference := folder / "reference_data").mkdir()
    parts, seconds = ["scoring_program", "reference_data"], _SCORING_SECONDS
    if release.kind == "video":
        _write_ingestion(release, public, folder / "ingestion_program")
        shutil.copy(folder / "ingestion_program/key", reference)
        parts, seconds = [*parts, "ingestion_program"], 2 * default_budget(release)
    elif release.kind in ("graph", "series"):
        edges, spellings = numbered_truth(release)
        truth = {"name": release.name, "edges": edges, "spellings": spellings}
        write_text(reference / "graph.json", json.dumps(truth))
    else:
        endings = ("_train.targets", "_test.targets", "_development.targets")
        files = [file for file in release.manifest["files"] if file.endswith(endings)]
        _write_part(release, files, reference, ("features", "train_rows"))
    task = {"name": f"{release.name}, {name}", "description": f"The data of the {name} phase."}
    phase = {"name": name.title(), "execution_time_limit": seconds}
    return (
        task | {part: f"{name}/{part}" for part in parts},
        phase | {part: f"{name}/{part}" for part in ("public_data", "starting_kit")},
    )


def _write_kit(release: Release, folder: Path) -> None:
    (kit := folder / "starting_kit").mkdir()
    write_text(kit / "README.md", _KIT)
    if release.kind == "video":
        write_zip(folder / "public_data/starting_kit", kit / "sample_entry.zip")
    else:
        write_zip(baseline(release, kit / "sample_entry"), kit / "sample_entry.zip")
        shutil.rmtree(kit / "sample_entry")


def _write_ingestion(release: Release, public: list[str], folder: Path) -> None:
    _write_program("ingest.py", f"$submission_program $output {default_budget(release)}", folder)
    stream = [file for file in release.manifest["files"] if file.startswith("private/adapt/")]
    shown = [file for file in public if file.startswith(_FOR_CODE)]
    _write_part(release, [*shown, *stream], folder / "release", ("steps", "horizon"))
    # It signs the RMSE. Only someone who has the whole stream could work it out.
    key = hashlib.sha256("".join(sorted(_digests(release, "private/adapt/"))).encode())
    write_text(folder / "key", key.hexdigest())


def _copy(release: Release, places: Mapping[str, str], folder: Path) -> None:
    for file, place in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        # `public_files` has checked those that are there, and the organiser may have edited them.
        checked = file.startswith("public/") and (release.path / file).is_file()
        shutil.copy(release.path / file if checked else release._file(file), folder / place)


def _write_part(release: Release, files: list[str], folder: Path, keys: Iterable[str]) -> None:
    """Write a release with only these files and keys, and with no variable's or state's name."""
    _copy(release, {file: file for file in files}, folder)
    whole = release.manifest
    said = {key: whole[key] for key in ("format", "format_version", "name", "data_format", *keys)}
    states = list(range(len(whole["task"].get("states", ()))))
    said["task"] = {"kind": release.kind, "target": "target", "states": states}
    said["sets"] = {name: {"rows": test["rows"]} for name, test in whole["sets"].items()}
    said["files"] = {file: whole["files"][file] for file in files if file in whole["files"]}
    (folder / MANIFEST).parent.mkdir(exist_ok=True)
    write_text(folder / MANIFEST, json.dumps(said, indent=2))


def _write_program(name: str, arguments: str, folder: Path) -> None:
    text = (resources.files(__package__) / "programs" / name).read_text(encoding="utf-8")
    files = {name: text, "metadata.yaml": f"command: python3 $program/{name} {arguments}\n"}
    files |= modules_behind(text)
    if "causal_gensim/running/processes.py" in files:  # It starts this by its path.
        files |= modules_behind("from causal_gensim.running import _warden\n")
    for place, content in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        write_text(folder / place, content)
