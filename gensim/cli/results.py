"""How each command's result reads in a terminal."""

from typing import TYPE_CHECKING, Any

from causal_gensim.cli.display import print_rows, print_table
from causal_gensim.noise.errors import listing
from causal_gensim.reports.words import audit_tables, title_of

if TYPE_CHECKING:
    from causal_gensim.releases.release import Release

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
    if rows:
        print_table([("Test set", "Rows", "Manipulated", "Blanket"), *rows])


def print_scores(result: dict[str, Any]) -> None:
    if "rmse" in result:
        known = {title: result[k] for k, title in _VIDEO_TITLES.items() if result[k] is not None}
        horizons = " ".join(f"{value:.4f}" for value in result["horizon_rmse"])
        print_table([*((t, f"{v:.7f}") for t, v in known.items()), ("RMSE by horizon", horizons)])
    elif "shd" in result:
        print(f"{result['guessed_edges']:,} edges guessed, and {result['true_edges']:,} true.")
        known = {key: value for key, value in result["random"].items() if result[key] is not None}
        print_rows(
            [
                {"figure": title_of(k), "entry": result[k], "random_guess": v}
                for k, v in known.items()
            ]
        )
    else:
        keys = [k for k in next(iter(result["sets"].values())) if k not in ("precision", "recall")]
        rows = [
            {"test_set": name} | {k: own[k] for k in keys} for name, own in result["sets"].items()
        ]
        means = {key: result[f"mean_{key}"] for key in ("tscore", "tscore_unbiased")}
        print_rows([*rows, dict.fromkeys(rows[0], "") | {"test_set": "Mean", **means}])
        if result["missing_sets"]:
            print(f"It has nothing for {listing(result['missing_sets'])}, so it would not rank.")
    if "violations" in result:
        print(
            "\n".join(f"Broken rule in {text}" for text in result["violations"])
            or "It kept both rules."
        )
        if all(own["fresh_tscore"] is None for own in result["sets"].values()):
            print("There were no fresh rows to try, so a test set learnt by heart would go unseen.")
    if "cpu_seconds" in result:
        print(f"It used {result['cpu_seconds']:.1f} CPU seconds.")


def print_leaderboards(result: dict[str, Any]) -> None:
    from causal_gensim.ranking.leaderboards import tables_of

    for k, (title, rows) in enumerate(tables_of(result)):
        print("\n" * bool(k) + title)
        print_rows(rows)


def print_audit(result: dict[str, Any]) -> None:
    for table in audit_tables(result):
        print_rows(table)
        print()
    print(f"{result['verdict']}\nThe report is {result['report']}")


def print_conformance(result: dict[str, Any]) -> None:
    print_rows(
        [
            {"score": name, "cases": own["cases"], "failed": own["failed"]}
            for name, own in result["scores"].items()
        ]
    )
    for own in result["scores"].values():
        if own["smallest"]:
            print(f"\nThe smallest failing case is {own['smallest']}")


def print_bench(table: Any) -> None:
    failed = table[table["status"] != "done"]
    working = table[table["status"] == "done"]["model"].unique()
    unfair = failed[failed["model"].isin(working)]["dataset"]
    rows: list[list[object]] = [["Model", "Runs", "Failed", *table["metric"].unique(), "Seconds"]]
    for model, own in table.groupby("model", sort=False):
        shared = own[["score", "seconds"]].mask(own["dataset"].isin(unfair), axis=0)
        means = [
            *shared["score"].groupby(own["metric"], sort=False).mean(),
            shared["seconds"].mean(),
        ]
        counts = own["dataset"].nunique(), failed[failed["model"] == model]["dataset"].nunique()
        rows.append([model, *counts, *(mean if mean == mean else None for mean in means)])
    print_table(rows)
    count = table["dataset"].nunique() - unfair.nunique()
    print(f"These are means over the {count:,} datasets on which no working model failed.")
    print(f"Each run is in {table.attrs['path']}, with a picture beside it.")
