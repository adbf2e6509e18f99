"""How each command's result reads in a terminal."""

from typing import TYPE_CHECKING, Any

from causal_gensim.cli.display import print_table

if TYPE_CHECKING:
    from causal_gensim.releases.release import Release

_TITLES = {
    "tscore": "Tscore",
    "tscore_error": "Error",
    "dscore": "Dscore",
    "fscore": "Fscore",
    "fnum": "Fnum",
    "probe_share": "Probe share",
    "fdr": "FDR",
}
_VIDEO_TITLES = {
    "rmse": "RMSE",
    "frame_rmse": "Mean RMSE of a frame",
    "natural_rmse": "RMSE in natural steps",
    "manipulated_rmse": "RMSE in manipulated steps",
    "persistence_rmse": "RMSE of persistence",
    "oracle_rmse": "RMSE of the oracle",
    "skill": "Skill, from 0 to the oracle's 1",
}


def print_release(release: "Release") -> None:
    said = release.manifest
    if release.kind == "video":
        print(
            f"Built {release.path}: {said['train_clips']:,} training clips, and a stream of "
            f"{said['steps']:,} steps, {len(said['manipulated_steps']):,} of them manipulated."
        )
        return
    print(
        f"Built {release.path}: {said['features']:,} features, {said['train_rows']:,} training "
        "rows."
    )
    rows = []
    for name, test in said["sets"].items():
        blanket = len(release.blanket(name)) if f"private/{name}_feat.mb" in said["files"] else None
        rows.append((name, f"{test['rows']:,}", len(release.manipulated(name)), blanket))
    print_table([("Test set", "Rows", "Manipulated", "Blanket"), *rows])


def print_scores(result: dict[str, Any]) -> None:
    if "rmse" in result:
        known = {title: result[k] for k, title in _VIDEO_TITLES.items() if result[k] is not None}
        horizons = " ".join(f"{value:.4f}" for value in result["horizon_rmse"])
        print_table([*((t, f"{v:.7f}") for t, v in known.items()), ("RMSE by horizon", horizons)])
    else:
        titles = {k: v for k, v in _TITLES.items() if k in next(iter(result["sets"].values()))}
        rows = [
            (name, *(figures[key] for key in titles)) for name, figures in result["sets"].items()
        ]
        mean = ("Mean", result["mean_tscore"], *[""] * (len(titles) - 1))
        print_table([("Test set", *titles.values()), *rows, mean])
    if "cpu_seconds" in result:
        print(f"It used {result['cpu_seconds']:.1f} CPU seconds.")
