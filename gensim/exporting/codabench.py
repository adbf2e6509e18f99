"""`export_codabench`: a version 2 competition bundle."""

import shutil
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml
from PIL import Image, ImageDraw

from causal_gensim.exporting.codabench_phases import write_phase
from causal_gensim.exporting.files import check_texts, exportable, write_zip
from causal_gensim.formats.outputs import output_file, output_folder
from causal_gensim.formats.text import PathLike, as_path, write_text
from causal_gensim.noise.errors import GensimError, ReleaseError
from causal_gensim.noise.records import flag, whole
from causal_gensim.releases.release import Release
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.reports.words import title_of
from causal_gensim.tasks.base import Column
from causal_gensim.tasks.registry import task_of
from causal_gensim.workflows.file_leaks import seed_finding

IMAGE = "codalab/codalab-legacy:py312"

_TERMS = """\
# Terms

*Organisers: edit these terms before you open the competition.*

1. Take part with one account, alone or in one team.
2. Keep to the rules on the overview page. Do not try to obtain the answers or the seed.
3. Your last entry is the one that counts.
4. The organisers may ask for your code, run it, and exclude an entry that breaks these terms.
"""
_HIDE_ALL = dict.fromkeys(("hide_output", "hide_prediction_output", "hide_score_output"), True)


def export_codabench(
    release: PathLike | Release,
    out: PathLike,
    *,
    title: str | None = None,
    start: date | str | None = None,
    final: PathLike | Release | None = None,
    days: int = 60,
    final_days: int = 7,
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
        The release of a final phase, which opens after `days` days, lasts `final_days`, and takes
        one entry. It has the same recipe and seed and another `phase`; for a graph, another model.
    force
        Replace an earlier bundle at `out`.
    """
    check_texts(title=title)
    first, path = exportable(release), as_path(out)
    phases = {"development": first}
    if final is not None:
        phases["final"] = exportable(final)
    task = task_of(first)
    for own in phases.values():
        _check_seed(own, flag("allow_guessable_seed", allow_guessable_seed))
        columns = task_of(own).host.columns(own)
    if last := phases.get("final"):
        if (first.manifest.kind, first.manifest.name) != (last.manifest.kind, last.manifest.name):
            raise ReleaseError("the two phases differ in name or task. Build both from one recipe.")
        task.host.check_final(first, last)
    opening, takes_code = _first_day(start), "code_host" in task.parts
    competition: dict[str, Any] = {
        "version": 2,
        "title": title or f"The {first.manifest.name} challenge",
        "description": "A challenge on data whose causal ground truth is known.",
        "image": "logo.png",
        "terms": "pages/terms.md",
        "pages": [{"title": "Overview", "file": "pages/overview.md"}],
        "docker_image": task.code_host.IMAGE if takes_code else IMAGE,
        "make_programs_available": False,
        "make_input_data_available": False,
        "tasks": [],
        "phases": [],
        "leaderboards": [_leaderboard(columns)],
    }
    lengths = {"development": whole("days", days, 1, 10_000)}
    lengths["final"] = whole("final_days", final_days, 1, 10_000)
    daily = whole("daily_entries", daily_entries, 1)
    zipped = path.suffix.lower() == ".zip"
    with (output_file if zipped else output_folder)(path, force=force) as new:
        root = new.parent / "bundle" if zipped else new
        for k, (name, own) in enumerate(phases.items()):
            parts, phase = write_phase(own, root, name, columns)
            # As text, since Codabench drops the time of day from a YAML timestamp.
            phase["start"] = f"{opening:%Y-%m-%d} 00:00:00"
            opening += timedelta(lengths[name])
            phase["end"] = f"{opening - timedelta(1):%Y-%m-%d} 23:59:59"
            limits = _limits(name, daily, lengths[name], code=takes_code)
            competition["tasks"].append({"index": k, **parts})
            competition["phases"].append({"index": k, **phase, "tasks": [k], **limits})
        (root / "pages").mkdir()
        shutil.copy(root / "development/public_data/README.md", root / "pages/overview.md")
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
    except (ValueError, AttributeError, TypeError):
        raise GensimError(f"start is {start!r}; write it as YYYY-MM-DD.") from None


def _check_seed(release: StoredRelease, allow_guessable_seed: bool) -> None:
    if (found := seed_finding(release)).status == "fail" and not allow_guessable_seed:
        raise ReleaseError(
            f"{release.path}: {found.detail} Or, for a trial, pass --allow-guessable-seed."
        )


def _limits(phase: str, daily: int, days: int, *, code: bool) -> dict[str, Any]:
    """Codabench always shows entrants their scores, so only a single entry prevents tuning.

    Code has seen the stream, so nothing that it prints is shown in any phase.
    """
    if phase == "final":
        once = {"max_submissions_per_day": 1, "max_submissions": 1}
        return once | _HIDE_ALL | {"auto_migrate_to_this_phase": code}
    limits = {"max_submissions_per_day": daily, "max_submissions": daily * days}
    return limits | _HIDE_ALL if code else limits


def _leaderboard(columns: Mapping[str, Column]) -> dict[str, Any]:
    listed = [
        {
            "index": k,
            "key": key,
            "title": f"{(column.test_set or '')[-26:]} {title_of(column.figure)}".strip(),
            "sorting": "desc" if column.higher_is_better else "asc",
            "precision": column.decimals,
        }
        for k, (key, column) in enumerate(columns.items())
    ]
    return {
        "title": "Results",
        "key": "results",
        "submission_rule": "Force_Last",
        "columns": listed,
    }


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
