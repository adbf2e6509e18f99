"""Codabench's scoring program. It needs only NumPy, and for video h5py.

python3 score.py INPUT OUTPUT
"""

import json
import sys
from pathlib import Path

from causal_gensim.noise.errors import GensimError
from causal_gensim.releases.release import open_release
from causal_gensim.scoring.entries import score
from causal_gensim.scoring.graph_entries import score_graph_entry

LARGEST = 1e9  # Codabench stores ten digits before the point.


def main(inputs: Path, outputs: Path) -> None:
    try:
        release = open_release(inputs / "ref")
        if release.kind in ("graph", "series"):
            result = score_graph_entry(release, inputs / "res", distances=False)
        else:
            result = score(release, inputs / "res")
    except GensimError as error:
        sys.exit(f"This submission gets no score. {error}")
    except ImportError as error:
        sys.exit(
            f"This submission gets no score, as {error.name} is not here. Give a graph as CSV."
        )
    scores = {}
    columns = json.loads(Path(__file__).with_name("columns.json").read_bytes())
    for key, (test_set, figure) in columns.items():
        if (value := (result["sets"][test_set] if test_set else result)[figure]) is not None:
            scores[key] = max(-LARGEST, min(LARGEST, value))
    if next(iter(columns)) not in scores:
        sys.exit("No score is defined, as a test set holds one class only. Tell the organisers.")
    outputs.mkdir(parents=True, exist_ok=True)
    (outputs / "scores.json").write_text(json.dumps(scores))
    print("The submission was scored.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
