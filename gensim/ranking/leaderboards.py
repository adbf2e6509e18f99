"""`rank`: leaderboards from a folder of entries."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from causal_gensim.formats.outputs import check_file, output_file
from causal_gensim.formats.text import PathLike, as_path, csv_text, write_text
from causal_gensim.generators.mechanisms.base import refuse_repeats
from causal_gensim.noise.errors import located, match
from causal_gensim.ranking.entrants import Standing, entrants, last_complete, printable
from causal_gensim.releases.release import Release, open_release

LEVEL = 0.05

_KEYS = {"video": "rmse", "graph": "shd", "series": "shd"}


def rank(
    releases: PathLike | Release | Sequence[PathLike | Release],
    submissions: PathLike,
    *,
    quartiles: bool = False,
    out: PathLike | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Rank each entrant's last complete entry on one release or several.

    Parameters
    ----------
    submissions
        A folder with, for each entrant, an entry or a folder of entries whose names sort by age.
    quartiles
        Give only each entrant's quartile, as participants saw during the challenge.
    out
        A .csv or .html file to write as well.
    force
        Replace that file if it exists.

    Returns
    -------
    dict
        ``{"releases": {name: {"ranked": rows, "failed": rows}}, "overall": rows or None}``.
    """
    several = [releases] if isinstance(releases, str | os.PathLike | Release) else releases
    opened, folder = [open_release(each) for each in several], as_path(submissions)
    names = [release.name for release in opened]
    if len(set(names)) < len(names):  # Phases of one challenge.
        refuse_repeats("the releases", names := [str(release.path) for release in opened])
    if out is not None:
        with located(out):
            match("file type", Path(out).suffix, (".csv", ".html"))
        check_file(as_path(out), force=force)
    boards = {name: _board(release, folder) for name, release in zip(names, opened, strict=True)}
    result: dict[str, Any] = {
        "releases": boards,
        "overall": _overall(boards) if len(boards) > 1 else None,
    }
    if quartiles:
        for board in boards.values():
            board["ranked"] = _quartiles(board["ranked"])
        result["overall"] = result["overall"] and _quartiles(result["overall"])
    if out is not None:
        with output_file(as_path(out), force=force) as path:
            _write(result, path)
    return result


def _board(release: Release, folder: Path) -> dict[str, Any]:
    key = _KEYS.get(release.kind, "mean_tscore")
    sign = -1 if key == "mean_tscore" else 1
    standings: dict[str, Standing] = {}
    failed = []
    for name, entries in entrants(folder, graphs=key == "shd").items():
        standing, failures = last_complete(release, entries)
        standings |= {name: standing} if standing else {}
        for entry, reason in failures.items():
            place = entry.relative_to(folder).as_posix()
            reason = printable(reason.replace(str(entry), place))
            failed.append({"entrant": name, "entry": printable(place), "reason": reason})
    order = sorted(standings.items(), key=lambda pair: sign * pair[1].score)
    ranks, rows = _ranks([sign * standing.score for _, standing in order]), []
    for k, (name, own) in enumerate(order):
        p_next = _p_value(own, order[k + 1][1]) if k + 1 < len(order) else None
        place = printable(own.entry.relative_to(folder).as_posix())
        rows.append(
            {"rank": ranks[k], "entrant": name, "entry": place}
            | {key: own.score, **own.figures}
            | {"p_best": _p_value(own, order[0][1]) if k else None, "p_next": p_next}
            | {"gap_to_next": None if p_next is None else "real" if p_next < LEVEL else "noise"}
        )
    return {"ranked": rows, "failed": failed}


def _ranks(ordered: Sequence[float]) -> list[int]:
    first: dict[float, int] = {}
    return [first.setdefault(round(value, 12), k) for k, value in enumerate(ordered, 1)]


def _p_value(a: Standing, b: Standing) -> float | None:
    """Test the gap two-sidedly on paired rows. For AUCs this is DeLong's test."""
    if a.influences is None or b.influences is None:
        return None
    if not (variance := float(((a.influences - b.influences) ** 2).sum())):
        return float(a.score == b.score)
    return math.erfc(abs(a.score - b.score) / math.sqrt(2 * variance))


def _overall(boards: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Rank those with an entry for every release: by Tscore if all have one, else by mean rank."""
    tables = {
        name: {row["entrant"]: row for row in board["ranked"]} for name, board in boards.items()
    }
    rows = []
    for entrant in sorted(set.intersection(*map(set, tables.values()))):
        own = {name: table[entrant] for name, table in tables.items()}
        key = "mean_tscore" if all("mean_tscore" in row for row in own.values()) else "rank"
        figures = {name: row[key] for name, row in own.items()}
        mean = math.fsum(figures.values()) / len(figures)
        title, merit = ("mean_rank", mean) if key == "rank" else (key, -mean)
        rows.append((merit, {"entrant": entrant, title: mean} | figures))
    rows.sort(key=lambda pair: pair[0])
    return [
        {"rank": k} | row for k, (_, row) in zip(_ranks([m for m, _ in rows]), rows, strict=True)
    ]


def _quartiles(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    by_name = sorted(rows, key=lambda row: row["entrant"])
    return [
        {"entrant": r["entrant"], "quartile": 4 * (r["rank"] - 1) // len(rows) + 1} for r in by_name
    ]


def tables_of(result: Mapping[str, Any]) -> list[tuple[str, list[dict[str, Any]]]]:
    """Return a result's tables that have rows, each with its title."""
    tables = [("Overall", result["overall"])]
    for name, board in result["releases"].items():
        tables += [(name, board["ranked"]), (f"{name}: failed", board["failed"])]
    return [table for table in tables if table[1]]


def _write(result: Mapping[str, Any], path: Path) -> None:
    if path.suffix.lower() == ".html":
        from causal_gensim.reports.pages import Section, page

        notes = "A gap is noise when a paired test on the same examples gives a p of 0.05 or more."
        tested = any("p_next" in rows[0] for _, rows in tables_of(result))
        text = page(
            "Leaderboard",
            notes * tested,
            [Section(t, tables=[rows]) for t, rows in tables_of(result)],
        )
    else:
        rows = [{"table": title} | row for title, table in tables_of(result) for row in table]
        titles = list(dict.fromkeys(key for row in rows for key in row))
        text = csv_text([titles, *([row.get(key) for key in titles] for row in rows)])
    write_text(path, text)
