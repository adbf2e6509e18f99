"""Codabench's ingestion program for video: it runs an entry under the See.4C protocol.

python3 ingest.py INPUT SUBMISSION OUTPUT CPU_SECONDS
"""

import sys
from pathlib import Path

from causal_gensim.noise.errors import GensimError
from causal_gensim.releases.release import open_release
from causal_gensim.running.video import run_video
from causal_gensim.running.workspaces import workspace


def main(inputs: Path, submission: Path, outputs: Path, seconds: float) -> None:
    outputs.mkdir(parents=True, exist_ok=True)
    try:
        with workspace(submission, "predict.sh", None) as space:
            _, used = run_video(
                open_release(inputs), space, outputs, seconds, seconds, lambda *_: None
            )
    except GensimError as error:
        (outputs / "Y0.h5").unlink(
            missing_ok=True
        )  # An entry that fails late gets no score either.
        sys.exit(f"This submission gets no score. {error}")
    print(f"The submission ran, in {used:.1f} CPU seconds.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]))
