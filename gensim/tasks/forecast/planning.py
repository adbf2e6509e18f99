"""Planning a release of a training series and test episodes, and what its README says."""

import json
from dataclasses import replace
from functools import partial

import numpy as np

from causal_gensim.formats.text import csv_text, markdown_code
from causal_gensim.formats.writers import WRITERS
from causal_gensim.generators.lagged.model import LaggedModel, lagged_edges
from causal_gensim.generators.lagged.runs import Run
from causal_gensim.generators.layout import Batch
from causal_gensim.noise.measurement import Rows
from causal_gensim.noise.streams import PILOT, Stream
from causal_gensim.recipes.loading import Draft, Origin
from causal_gensim.tasks.forecast.episodes import Episodes
from causal_gensim.tasks.forecast.recipe import ForecastRecipe
from causal_gensim.tasks.forecast.scoring import CLAMPS, FUTURES, SCALES
from causal_gensim.tasks.series.planning import lagged_model
from causal_gensim.tasks.tabular import readme
from causal_gensim.tasks.tabular.features import choose_features
from causal_gensim.tasks.tabular.information_loss import Source, check_measurement
from causal_gensim.tasks.tabular.measurement import Measurement
from causal_gensim.tasks.tabular.plan import Block, SetPlan, Split, TabularPlan
from causal_gensim.tasks.tabular.sources import stored_model_keys
from causal_gensim.tasks.tabular.starting_kit import kit_section
from causal_gensim.tasks.tabular.targets import Target

KEYS = ForecastRecipe


def claims(draft: Draft) -> bool:
    return draft.get("forecast") is not None


def episodes_of(recipe: ForecastRecipe, model: LaggedModel, names: list[str]) -> Episodes:
    own = Stream.of(recipe.seed, "release").child("episodes", recipe.phase)
    return Episodes(model, names, recipe.forecast, own)


def plan(recipe: ForecastRecipe, origin: Origin) -> TabularPlan:
    recipe = recipe.with_names_settled(ours=recipe.series is not None)
    stream, wanted, name = Stream.of(recipe.seed, "release"), recipe.forecast, f"{recipe.name}0"
    recipe = recipe.model_copy(update={"seed": stream.seed})
    model = lagged_model(recipe, origin, stream)
    roles = dict.fromkeys(model.variables, "other")
    features = choose_features(model, roles, {}, recipe, stream.child("columns"))
    pilot = partial(Run(model, PILOT).rows, 0)
    measurement = Measurement(features, pilot, recipe, origin, stream, gaps=False)
    with origin.at("forecast"):
        episodes = episodes_of(recipe, model, [feature.variable for feature in features])
        answers = _episode_files(name, episodes)

    def measured(batch: Batch, own: Stream, start: int) -> Block:
        return Block(measurement.read(batch, Rows(own, start, batch.size), training=False), None)

    training, testing = stream.child("train"), stream.child("test", recipe.phase)
    run, steps = Run(model, training), recipe.train_rows
    if recipe.steps and "train_rows" not in recipe.model_fields_set:
        steps = recipe.steps
    histories = Split(
        wanted.episodes * wanted.history,
        lambda start, size: measured(episodes.history_rows(start, size), testing, start),
    )
    settled = {"steps": None, "train_rows": steps, "missing": measurement.missing}
    made = TabularPlan(
        recipe=recipe.model_copy(update=settled | stored_model_keys(recipe, origin)),
        target=Target("forecast"),
        features=features,
        fields=measurement.fields(show_names=recipe.show_names),
        train=Split(steps, lambda start, size: measured(run.rows(start, size), training, start)),
        sets=[SetPlan(name, histories, None, frozenset(), disclosed=False, blanket=None)],
        edges=lagged_edges(model),
        model=model,
        check_measurement=partial(check_measurement, measurement, Source(pilot, None), {}, origin),
        more_truth=answers,
        kit_settings={"history": wanted.history, "horizon": wanted.horizon},
    )
    return replace(made, readme=_readme(made, recipe, model.max_lag))


def _episode_files(name: str, episodes: Episodes) -> dict[str, str]:
    clamps = [
        (episode + 1, column + 1, float(episodes.clamps[episode, column]))
        for episode, column in np.argwhere(~np.isnan(episodes.clamps)).tolist()
    ]
    steps = episodes.futures().reshape(-1, len(episodes.scales))
    return {
        CLAMPS.format(name): csv_text([("episode", "column", "value"), *clamps]),
        FUTURES.format(name): "".join(" ".join(map(repr, row.tolist())) + "\n" for row in steps),
        SCALES.format(name): json.dumps(episodes.scales.tolist()) + "\n",
    }


def _readme(made: TabularPlan, recipe: ForecastRecipe, max_lag: int) -> str:
    wanted, name, suffix = recipe.forecast, made.sets[0].name, WRITERS[recipe.format].suffix
    files = [
        (f"`{name}_train{suffix}`", f"One natural run. {readme.LAYOUTS[recipe.format]}"),
        (f"`{name}_test{suffix}`", f"The {wanted.history:,} steps of each episode, end to end"),
        (f"`{name}_clamps.csv`", "The `episode`, `column` and `value` of every clamp"),
        (f"`{name}.param`", "Sizes, and the sum of all cells as a check"),
    ]
    parts = [
        f"# {markdown_code(recipe.name)}: forecasting under clamps",
        f"Learn from {made.train.rows:,} steps of {len(made.features):,} variables. Then, in each "
        f"of {wanted.episodes:,} separate episodes, you see {wanted.history:,} natural steps and "
        f"forecast the next {wanted.horizon:,}. In all of those, an outside agent holds a few "
        "columns at values that you are told. A held variable no longer follows its causes, and "
        "its effects respond to it.",
        f"A direct effect takes from 0 to {max_lag} steps. A variable may depend on its own past "
        "(a self-lag), and a clamp cuts that too. The graph itself is not scored.",
        "## Files",
        "An example is a time step. Columns and episodes are numbered from 1. A missing cell is "
        "NaN or empty.",
        readme.column_kinds(made),
        readme.markdown_table(("File", "Content"), files),
        "## What to submit",
        f"A folder, .zip or .tar.gz with `{name}_test.predict`: {wanted.horizon:,} lines for each "
        f"episode in turn, with {len(made.features):,} numbers a line. Give any number for a held "
        "column.",
        "Entries rank by the root mean squared error (RMSE) against the true values of the columns "
        "that are not held, each in units of its natural standard deviation. You may be shown it, "
        "and its standard error.",
        *kit_section(made),
        *(readme.names(made) if recipe.show_names else ()),
    ]
    return "\n\n".join(parts) + "\n"
