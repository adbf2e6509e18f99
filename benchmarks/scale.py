"""How time and memory grow with rows, variables and threads. It needs 20 GB of disk."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from timing import command, header, row


def build(out, variables, rows, workers):
    keys = {"random.n_variables": variables, "train_rows": rows, "test_sets": [], "target": "none"}
    settings = [f"--set={key}={value}" for key, value in keys.items()]
    shutil.rmtree(out, ignore_errors=True)
    return command(
        "build",
        "random",
        "-o",
        out,
        "--seed=1",
        "--format=parquet",
        f"--workers={workers}",
        *settings,
    )


def scored(out, rows):
    sizes = (f"--set=test_rows={rows}", "--set=test_sets=[{}]")
    shutil.rmtree(out, ignore_errors=True)
    command("build", "lucas", "-o", out, "--format=parquet", *sizes)
    (entry := out / "entry").mkdir()
    with (entry / "lucas0_test.predict").open("w") as file:
        for seed in range(rows // 10**6):
            file.writelines(f"{value}\n" for value in np.random.default_rng(seed).random(10**6))
    return command("verify", out), command("score", out, entry)


def show(label, measured, base=None):
    ratios = [f"{a / b:.2f}" for a, b in zip(measured, base, strict=True)] if base else ["", ""]
    row(label, f"{measured[0]:.1f}", f"{measured[1]:,.0f}", *ratios)
    return measured


if __name__ == "__main__":
    header(
        "Linear model to Parquet", "Seconds", "Peak MB", "Time / row above", "Memory / row above"
    )
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "release")
        build(out, 10, 10, 1)  # Compiles the kernels.
        small = show("200 million cells (100 variables), 1 thread", build(out, 100, 2 * 10**6, 1))
        large = show("2 billion cells, 1 thread", build(out, 100, 2 * 10**7, 1), small)
        show("2 billion cells, 2 threads", build(out, 100, 2 * 10**7, 2), large)
        narrow = show("10,000 variables, 1,000 rows", build(out, 10_000, 1000, 1))
        show("100,000 variables, 1,000 rows", build(out, 100_000, 1000, 1), narrow)
        few, many = scored(out, 2 * 10**6), scored(out, 2 * 10**7)
        for k, name in enumerate(("verify", "score")):
            show(
                f"`{name}`, 20 million rows",
                many[k],
                show(f"`{name}`, 2 million rows of LUCAS", few[k]),
            )
