"""A guessed Markov blanket against the true one."""

from typing import Any

from causal_gensim.metrics.edges import rates
from causal_gensim.metrics.predictions import fscore


def evaluate(prediction: Any, ground_truth: Any, figure: str, helpers: Any) -> dict[str, Any]:
    numbers = {name: k for k, name in enumerate(ground_truth.data.columns, 1)}
    if strange := set(prediction.data["variable"]) - set(numbers):
        raise ValueError(f"{min(map(str, strange))} is not a feature.")
    guess = {numbers[name] for name in prediction.data["variable"]}
    truth = {k for name, k in numbers.items() if ground_truth.data[name].iloc[0]}
    if figure == "fscore":
        return {"score": fscore(list(guess), list(truth), len(numbers), ranked=False)}
    return {"score": rates(len(guess & truth), len(truth), len(guess))[figure]}
