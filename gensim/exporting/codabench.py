"""`export_codabench`: a version 2 competition bundle."""

import json
import shutil
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from PIL import Image, ImageDraw

from causal_gensim.auditing.baselines import baseline
from causal_gensim.auditing.secrets import seed_finding
from causal_gensim.exporting.files import exportable, write_zip
from causal_gensim.exporting.sources import modules_behind
from causal_gensim.formats.outputs import output_file, output_folder
from causal_gensim.formats.text import PathLike, as_path, write_text
from causal_gensim.noise.errors import GensimError, ReleaseError
from causal_gensim.noise.records import whole
from causal_gensim.releases.manifest import MANIFEST, README
from causal_gensim.releases.release import Release
from causal_gensim.reports.words import title_of
from causal_gensim.running.runs import default_budget
from causal_gensim.scoring.entries import score

IMAGE = "codalab/codalab-legacy:py312"
VIDEO_IMAGE = "tensorflow/tensorflow:2.17.0"
"""It has Python 3.11, NumPy 1.26 and h5py. Codabench's own image has no h5py."""

_SCORING_SECONDS = 600
_TERMS = """\
# Terms

*Organisers: edit these terms before you open the competition.*

1. Take part with one account, alone or in one team.
2. Keep to the rules on the overview page. Do not try to obtain the answers or the seed.
3. Your last entry is the one that counts.
4. The organisers may ask for your code, run it, and exclude an entry that breaks these terms.
"""
_KIT = """\
# Starting kit

`sample_entry.zip` is a valid entry: upload it as it is to try the competition.

Zip your own files, and not the folder that holds them. The overview page describes them.
"""


class Column(NamedTuple):
    """Where in `score`'s result a column of the leaderboard is."""

    test_set: str | None
    figure: str


def export_codabench(
    release: PathLike | Release,
    out: PathLike,
    *,
    title: str | None = None,
    start: date | str | None = None,
    final: PathLike | Release | None = None,
    days: int = 60,
    daily_entries: int = 5,
    allow_guessable_seed: bool = False,
    force: bool = False,
) -> Path:
    """Write a bundle to upload, and return its path: a .zip, or else a folder to edit and zip.

    The bundle holds the answers. It is for Codabench, not for participants.

    Parameters
    ----------
    start
        The first day, in UTC, as a date or as ``"2027-03-01"``; by default today.
    final
        A release of the same recipe and seed with another `phase`. It becomes a second phase, which
        opens after `days` days.
    force
        Replace an earlier bundle at `out`.
    """
    first, path = exportable(release), as_path(out)
    phases = {"development": first}
    if final is not None:
        phases["final"] = exportable(final)
    _check(phases, allow_guessable_seed)
    columns, opening = _columns(first), _first_day(start)
    competition: dict[str, Any] = {
        "version": 2,
        "title": title or f"The {first.name} challenge",
        "description": "A challenge on data whose causal ground truth is known.",
        "image": "logo.png",
        "terms": "pages/terms.md",
        "pages": [{"title": "Overview", "file": "pages/overview.md"}],
        "docker_image": VIDEO_IMAGE if first.kind == "video" else IMAGE,
        "make_programs_available": False,
        "make_input_data_available": False,
        "tasks": [],
        "phases": [],
        "leaderboards": [_leaderboard(columns)],
    }
    whole("days", days, 1, 10_000)
    daily = whole("daily_entries", daily_entries, 1)
    zipped = path.suffix.lower() == ".zip"
    with (output_file if zipped else output_folder)(path, force=force) as new:
        root = new.parent / "bundle" if zipped else new
        for k, (name, own) in enumerate(phases.items()):
            task, phase = _write_phase(own, root, name, columns)
            # As text, since Codabench drops the time of day from a YAML timestamp.
            phase["start"] = f"{opening + timedelta(k * days):%Y-%m-%d} 00:00:00"
            if k + 1 < len(phases):
                phase["end"] = f"{opening + timedelta(days - 1):%Y-%m-%d} 23:59:59"
            limits = {"max_submissions_per_day": daily, "max_submissions": daily * days}
            competition["tasks"].append({"index": k, **task})
            competition["phases"].append({"index": k, **phase, "tasks": [k], **limits})
        _copy(first, {README: "overview.md"}, root / "pages")
        write_text(root / "pages/terms.md", _TERMS)
        write_text(root / "competition.yaml", yaml.safe_dump(competition, sort_keys=False))
        _draw_logo(root / "logo.png")
        if zipped:
            write_zip(root, new)
    return path


def _first_day(start: date | str | None) -> date:
    if start is None:
        return datetime.now(UTC).date()
    try:
        return start if isinstance(start, date) else date.fromisoformat(start.strip())
    except (ValueError, AttributeError):
        raise GensimError(f"start is {start!r}; write it as YYYY-MM-DD.") from None


def _check(phases: Mapping[str, Release], allow_guessable_seed: bool) -> None:
    tests = []
    for release in phases.values():
        if (found := seed_finding(release)).status == "fail" and not allow_guessable_seed:
            raise ReleaseError(
                f"{release.path}: {found.detail} Or, for a trial, pass --allow-guessable-seed."
            )
        if release.manifest["task"]["target"] is not None:
            if not release.sets:
                raise ReleaseError(f"{release.path} has no test set, so nothing to score.")
            if release._data_name(f"{release.sets[0]}_test").startswith("private/"):
                raise ReleaseError(
                    f"{release.path} keeps its test data private, and a bundle for tables takes "
                    "predictions. Build it without private_test_data, or take code with `gensim "
                    "run`."
                )
        answers = ("_test.targets", "adapt/X1.h5")
        tests.append([d for name, d in release.manifest["files"].items() if name.endswith(answers)])
    if len({(own.name, own.seed, own.kind, own.sets) for own in phases.values()}) > 1:
        raise ReleaseError(
            "the two phases differ in name, seed, task or test sets. Build the second from the "
            "first's private/recipe.yaml."
        )
    if len(tests) > 1 and tests[0] and tests[0] == tests[1]:
        raise ReleaseError(
            "the two phases have the same answers. Build one with --set phase=final."
        )


def _columns(release: Release) -> dict[str, Column]:
    """The first is the one that ranks. A key has at most 36 characters."""
    if release.kind == "video":
        return {key: Column(None, key) for key in ("rmse", "frame_rmse")}
    if release.kind in ("graph", "series"):
        return {key: Column(None, key) for key in ("shd", "precision", "recall", "f1")}
    return {"mean_tscore": Column(None, "mean_tscore")} | {
        f"{release.name[:22]}{k}_{figure}": Column(name, figure)
        for figure in ("tscore", "dscore", "fscore", "fnum")
        for k, name in enumerate(release.sets)
    }


def _leaderboard(columns: Mapping[str, Column]) -> dict[str, Any]:
    listed = [
        {
            "index": k,
            "key": key,
            "title": f"{(test_set or '')[-26:]} {title_of(figure)}".strip(),
            "sorting": "asc" if figure.endswith(("rmse", "shd", "fnum")) else "desc",
            "precision": 0 if figure in ("shd", "fnum") else 5,
            "hidden": figure == "fscore",  # Shown, it would spell the blanket out, entry by entry.
        }
        for k, (key, (test_set, figure)) in enumerate(columns.items())
    ]
    return {
        "title": "Results",
        "key": "results",
        "submission_rule": "Force_Last",
        "columns": listed,
    }


def _write_phase(
    release: Release, root: Path, name: str, columns: Mapping[str, Column]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write a phase's folders, and return what competition.yaml says of its task and of itself."""
    folder, files, video = root / name, release.manifest["files"], release.kind == "video"
    public = {file: file.removeprefix("public/") for file in files if file.startswith("public/")}
    _copy(release, public, folder / "public_data")
    (kit := folder / "starting_kit").mkdir()
    write_text(kit / "README.md", _KIT)
    if video:
        shutil.copytree(folder / "public_data/starting_kit", kit / "sample_entry")
    elif score(release, baseline(release, kit / "sample_entry")).get("mean_tscore", 0) is None:
        raise ReleaseError(f"{release.path} has a test set of one class. Give it more rows.")
    write_zip(kit / "sample_entry", kit / "sample_entry.zip")
    shutil.rmtree(kit / "sample_entry")

    scored = (".targets", ".good", ".related", ".connected", "/columns.csv", "/graph.csv")
    streamed = [file for file in files if file.startswith("private/adapt/")]
    truth = [f for f in files if f.endswith(scored) or f.startswith("private/oracle/")]
    _write_part(release, [*truth, *streamed], folder / "reference_data")
    extra = "from causal_gensim.scoring import video\n" * video
    _write_program("score.py", "$input $output", folder / "scoring_program", extra)
    write_text(folder / "scoring_program/columns.json", json.dumps(columns))
    parts, seconds = ["scoring_program", "reference_data"], _SCORING_SECONDS
    if video:
        shown = [file for file in public if file.startswith(("public/train/", "public/clamps"))]
        _write_part(release, [*shown, *streamed], folder / "input_data", "manipulated_steps")
        arguments = f"$input $submission_program $output {default_budget(release)}"
        _write_program("ingest.py", arguments, folder / "ingestion_program")
        parts, seconds = [*parts, "ingestion_program", "input_data"], 2 * default_budget(release)
    task = {"name": f"{release.name}, {name}", "description": f"The data of the {name} phase."}
    phase = {"name": name.title(), "execution_time_limit": seconds}
    return (
        task | {part: f"{name}/{part}" for part in parts},
        phase | {part: f"{name}/{part}" for part in ("public_data", "starting_kit")},
    )


def _copy(release: Release, places: Mapping[str, str], folder: Path) -> None:
    for file, place in places.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        edited = file == README and (release.path / file).is_file()  # Organisers may add to it.
        shutil.copy(release.path / file if edited else release._file(file), folder / place)


def _write_part(release: Release, files: Iterable[str], folder: Path, *withheld: str) -> None:
    """Write a release with only these files, and without its seed."""
    _copy(release, {file: file for file in files}, folder)
    said = {key: value for key, value in release.manifest.items() if key not in ("seed", *withheld)}
    write_text(folder / MANIFEST, json.dumps(said, indent=2))


def _write_program(name: str, arguments: str, folder: Path, imports: str = "") -> None:
    text = (resources.files(__package__) / "programs" / name).read_text(encoding="utf-8")
    files = {name: text, "metadata.yaml": f"command: python3 $program/{name} {arguments}\n"}
    files |= modules_behind(text + imports)
    if "causal_gensim/running/processes.py" in files:  # It starts this by its path.
        files |= modules_behind("from causal_gensim.running import _warden\n")
    for place, content in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        write_text(folder / place, content)


def _draw_logo(path: Path) -> None:
    """A target with two causes and two effects, one of which is clamped and so cut off."""
    image = Image.new("RGB", (1024, 1024), "white")
    pen = ImageDraw.Draw(image)
    for x, y in ((220, 220), (804, 220), (220, 804), (804, 804)):
        clamped = x > 512 < y
        pen.line((512, 512, x, y), "#d5dae1" if clamped else "#1c2430", 28)
        pen.ellipse((x - 120, y - 120, x + 120, y + 120), "#e08a1e" if clamped else "#2f6db5")
    pen.ellipse((372, 372, 652, 652), "#1c2430")
    image.resize((256, 256), Image.Resampling.LANCZOS).save(path)
