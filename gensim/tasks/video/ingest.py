"""Codabench's ingestion program for video: it runs an entry, confined, under the See.4C protocol.

python3 ingest.py SUBMISSION OUTPUT CPU_SECONDS

The stream lies beside this file, since Codabench also mounts a task's input data and OUTPUT for any
command that a submission brings. For the same reason OUTPUT gets only the RMSE, with a signature.
"""

import hmac
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from causal_gensim.execution.confinement import confined
from causal_gensim.execution.workspaces import workspace
from causal_gensim.noise.errors import GensimError, SubmissionError
from causal_gensim.releases.release import open_stored
from causal_gensim.tasks.base import Limits
from causal_gensim.tasks.video.running import run_video
from causal_gensim.tasks.video.scoring import rmse

HERE = Path(__file__).resolve().parent


def check_confinement() -> None:
    """Go on only if a confined command runs, and cannot read what lies here."""
    trial = ("sh", "-c", '! cat "$0" >/dev/null 2>&1', HERE / "key")
    done = subprocess.run(confined(trial, [], []), capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip() or "the stream lies in a system folder"
        sys.exit(
            f"No entry is run, as this worker cannot keep the stream from it ({cause}). "
            "Organisers: use a worker with Linux 5.13 or later, and Landlock enabled."
        )


def copy_code(submission: Path, folder: Path) -> Path:
    """The copying is confined too, or a link could bring the stream along."""
    command = confined(("cp", "-R", submission, code := folder / "code"), [submission], [folder])
    if subprocess.run(command, capture_output=True).returncode:
        raise SubmissionError("its files cannot be read. Zip them again.")
    if any(path.is_symlink() for path in code.rglob("*")):
        raise SubmissionError("it holds a link. Put the file itself there.")
    for path in (code / "metadata", code / "metadata.yaml"):
        if path.is_file() and b"command" in path.read_bytes():
            raise SubmissionError(f"its {path.name} has a command. Remove it: predict.sh is run.")
    return code


def main(submission: Path, outputs: Path, seconds: float) -> None:
    check_confinement()
    try:
        with tempfile.TemporaryDirectory(prefix="gensim-") as folder:
            release, kept = open_stored(HERE / "release"), Path(folder)
            with workspace(copy_code(submission.resolve(), kept), "predict.sh", None) as space:
                errors, used = run_video(
                    release, space, kept, Limits(seconds, seconds), lambda *_: None, confine=True
                )
    except GensimError as error:
        sys.exit(f"This submission gets no score. {error}")
    figure = json.dumps(rmse(errors))
    signature = hmac.digest((HERE / "key").read_bytes(), figure.encode(), "sha256").hex()
    outputs.mkdir(parents=True, exist_ok=True)
    (outputs / "rmse.txt").unlink(missing_ok=True)
    with (outputs / "rmse.txt").open("x") as file:
        file.write(f"{figure} {signature}")
    print(f"The submission ran, in {used:.1f} CPU seconds.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
