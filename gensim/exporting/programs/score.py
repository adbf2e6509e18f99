"""Codabench's scoring program. It needs only NumPy. An entrant can read all that it writes.

python3 score.py INPUT OUTPUT
"""

import hmac
import json
import sys
from pathlib import Path
from typing import Any

from causal_gensim.noise.errors import GensimError, SubmissionError, listing, located
from causal_gensim.releases.release import open_release
from causal_gensim.scoring.edges import edge_figures, marks
from causal_gensim.scoring.entries import prediction_figures
from causal_gensim.scoring.graph_entries import read_guess, respelled

LARGEST = 1e9  # Codabench stores ten digits before the point.


def of_predictions(reference: Path, entry: Path) -> dict[str, Any]:
    result = prediction_figures(open_release(reference), entry, public=True)
    if missing := result["missing_sets"]:
        raise SubmissionError(
            f"It has no predictions for {listing(missing)}. An entry needs every test set to rank."
        )
    return result


def of_graph(reference: Path, entry: Path) -> dict[str, Any]:
    truth = json.loads((reference / "graph.json").read_bytes())
    guess = read_guess(truth["name"], entry)
    with located(entry, SubmissionError):
        guess = respelled(guess, truth["spellings"])
    return dict(edge_figures(marks(map(tuple, truth["edges"])), marks(guess.edges)))


def of_video(reference: Path, entry: Path) -> dict[str, Any]:
    """The ingestion program has measured the RMSE, and signed it."""
    path = entry / "rmse.txt"
    figure, _, signature = (path.read_bytes() if path.is_file() else b"").partition(b" ")
    expected = hmac.digest((reference / "key").read_bytes(), figure, "sha256").hex()
    if not hmac.compare_digest(signature, expected.encode()):
        raise SubmissionError("Its code did not run to the end. Try it with `gensim run`.")
    return {"rmse": float(figure)}


def main(inputs: Path, outputs: Path) -> None:
    columns = json.loads(Path(__file__).with_name("columns.json").read_bytes())
    scorer = {"shd": of_graph, "rmse": of_video}.get(next(iter(columns)), of_predictions)
    try:
        result = scorer(inputs / "ref", inputs / "res")
    except GensimError as error:
        sys.exit(f"This submission gets no score. {error}")
    except ImportError as error:
        sys.exit(
            f"This submission gets no score, as {error.name} is not here. Give a graph as CSV."
        )
    scores = {}
    for key, (test_set, figure) in columns.items():
        if (value := (result["sets"][test_set] if test_set else result)[figure]) is not None:
            scores[key] = max(-LARGEST, min(LARGEST, value))
    if next(iter(columns)) not in scores:
        sys.exit("No score is defined, as a test set has too few of a class. Tell the organisers.")
    outputs.mkdir(parents=True, exist_ok=True)
    (outputs / "scores.json").write_text(json.dumps(scores))
    print("The submission was scored.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
