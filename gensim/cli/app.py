"""The command itself, and the arguments that its subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

import causal_gensim as cg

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
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the work to this Dask cluster.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace an earlier output.")]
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
