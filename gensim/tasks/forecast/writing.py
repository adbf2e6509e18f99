"""The tables are written like any others. Only the summary differs."""

from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Printout
from causal_gensim.tasks.forecast.scoring import Answers
from causal_gensim.tasks.tabular.writing import write as write


def describe(release: StoredRelease) -> Printout:
    episodes, horizon, width = Answers.of(release).futures.shape
    return [
        f"Built {release.path}: {width:,} variables, {release.manifest.train_rows:,} training "
        f"steps, and {episodes:,} episodes with {horizon:,} steps to forecast."
    ]
