"""The commands and their flags."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

import causal_gensim as cg
from causal_gensim.cli.display import print_table, progress_bar, show
from causal_gensim.cli.results import print_release, print_scores
from causal_gensim.noise.errors import GensimError, listing, located
from causal_gensim.presets import preset_names, preset_summary, preset_text

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ReleaseFolder = Annotated[Path, typer.Argument(help="The folder that build wrote.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Without one, a secret seed is drawn.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Threads; one a core by default.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"causal-gensim {cg.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Make manipulated datasets with known causal ground truth, and score entries on them.

    Start with: gensim build lucas
    """


@app.command("list")
def list_presets() -> None:
    """List the presets."""
    print_table([(name, preset_summary(name)) for name in preset_names()])


@app.command()
def init(preset: Annotated[str, typer.Argument(help="One of those that list shows.")]) -> None:
    """Print a preset's commented recipe, to save and edit."""
    print(preset_text(preset), end="")


@app.command()
def build(
    recipe: Annotated[str, typer.Argument(help="A preset's name or a YAML file.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="DIR", help="Default: datasets_out/NAME.")
    ] = None,
    seed: Seed = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a recipe key; dots nest."),
    ] = None,
    format: Annotated[
        str | None, typer.Option(metavar="challenge|csv|parquet|hdf5", help="Of the data files.")
    ] = None,
    workers: Workers = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a release in DIR.")] = False,
) -> None:
    """Build a release: data in public/, truth in private/."""
    from causal_gensim.recipes.loading import parse_setting

    with progress_bar("Building") as progress:
        release = cg.build(
            recipe,
            out,
            seed=seed,
            format=format,
            overrides=dict(map(parse_setting, settings or ())),
            workers=workers,
            force=force,
            progress=progress,
        )
    print_release(release)
    print("Hand out public/. Keep private/, which holds the seed and the answers.", file=sys.stderr)


@app.command()
def sample(
    model: Annotated[str, typer.Argument(help="A built-in model (lucas) or a model file.")],
    rows: Annotated[int, typer.Option("--rows", "-n", metavar="ROWS", help="How many rows.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="A .csv, .parquet, .h5 or .data.")
    ],
    seed: Seed = None,
    do: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold a variable at a value.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Draw rows from a model into one file."""
    from causal_gensim.formats.samples import write_sample
    from causal_gensim.noise.streams import draw_seed
    from causal_gensim.releases.clamps import variable

    held = natural = cg.load_model(model)
    for clamp in do or ():
        with located(f"--do {clamp}"):
            given, equals, value = clamp.partition("=")
            if (
                not equals
                or (name := variable(natural, given)) in held.manipulated - natural.manipulated
            ):
                raise GensimError("write it as NAME=VALUE, once for each variable.")
            held = held.do({name: value})
    used = draw_seed() if seed is None else seed
    with progress_bar("Sampling") as progress:
        write_sample(held, out, n_rows=rows, seed=used, workers=workers, progress=progress)
    print(f"Wrote {rows:,} rows to {out} with seed {used}.", file=sys.stderr)


@app.command()
def fit(
    table: Annotated[str, typer.Argument(help="CSV or other text, .parquet, .xlsx or .data.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL.json", help="Where to save.")],
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give this column causes and effects.")
    ] = None,
    seed: Seed = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A recipe's read.* and fit.* keys."),
    ] = None,
    fidelity: Annotated[
        bool, typer.Option(help="Fit half the rows again, and compare with the other half.")
    ] = True,
) -> None:
    """Learn a causal model from a real table.

    Its graph is the truth of the simulated data, not of nature. Its samples are not anonymous.
    """
    from causal_gensim.formats.models import json_path
    from causal_gensim.formats.tables import describe_types, load_table
    from causal_gensim.generators.fitting.learning import MIN_ROWS
    from causal_gensim.recipes.loading import load_settings
    from causal_gensim.recipes.schema import FitSettings
    from causal_gensim.resimulation.fitting import fit_table

    wanted, path = load_settings(settings or (), FitSettings), json_path(out)
    real = load_table(table, target, **dict(wanted.read))
    print(describe_types(real.types), file=sys.stderr)
    model = fit_table(real, seed=seed, **dict(wanted.fit))
    cg.save_model(model, path)
    graph = model.graph
    print(f"Saved {out}: {len(graph):,} variables and {graph.number_of_edges():,} edges.")
    if real.target is not None:
        print(f"Causes of {real.target}: {listing(graph.predecessors(real.target)) or 'none'}")
        print(f"Effects of {real.target}: {listing(graph.successors(real.target)) or 'none'}")
    if fidelity and len(real.frame) >= 2 * MIN_ROWS:
        from causal_gensim.resimulation.comparison import compare

        logging.getLogger("causal_gensim").setLevel(logging.ERROR)  # It has all been said once.
        *figures, (_, verdict) = compare(real, seed, dict(wanted.fit)).items()
        rows = [(key.replace("_", " ").capitalize(), *pair.values()) for key, pair in figures]
        print()
        print_table([("Against unseen real rows", "Simulated", "Real"), *rows])
        print(verdict)


@app.command()
def verify(release: ReleaseFolder) -> None:
    """Check a release's checksums, rows and truth."""
    faults = cg.verify(release)
    print("\n".join(faults) or f"{release} is sound.")
    raise typer.Exit(1 if faults else 0)


@app.command()
def score(
    release: ReleaseFolder,
    submission: Annotated[Path, typer.Argument(help="A folder, .zip or .tar.gz.")],
    as_json: AsJson = False,
) -> None:
    """Score a submission against a release."""
    show(cg.score(release, submission), print_scores, as_json=as_json)


@app.command()
def run(
    release: ReleaseFolder,
    code: Annotated[Path, typer.Argument(help="A folder or .zip with the entry's scripts.")],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="DIR", help="Keep scores.txt and the predictions here."
        ),
    ] = None,
    cpu_seconds: Annotated[
        float | None, typer.Option(metavar="S", help="The budget of all its processes together.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", help="The wall-clock limit of any one call.")
    ] = None,
    python: Annotated[
        str | None, typer.Option(metavar="PATH", help="What it gets as python; ours by default.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run and score a code submission, and write scores.txt.

    This is no sandbox: the code runs with your rights, and can read whatever you can.
    """
    from causal_gensim.running.runs import clear_scores, write_scores

    if out is None:
        clear_scores(Path())
    with progress_bar("Running") as progress:
        result = cg.run(
            release,
            code,
            out=out,
            cpu_seconds=cpu_seconds,
            timeout=timeout,
            python=python,
            progress=progress,
        )
    if out is None:
        write_scores(result, Path())
    show(result, print_scores, as_json=as_json)
