"""A build of SIDO's size: 1,644 real binary columns, 3,288 probes and 42,678 rows."""

import tempfile
from pathlib import Path

import numpy as np
from timing import command, header, row


def write_table(path, rows=42_678, columns=1644):
    rng = np.random.default_rng(0)
    active = rng.random(rows) < 0.036
    cells = np.full((rows, 2 * (columns + 1)), ord(","), np.uint8)
    for k, share in enumerate(rng.beta(0.5, 4, columns)):
        cells[:, 2 * k] = ord("0") + (rng.random(rows) < share + 0.3 * active * (k < 60))
    cells[:, -2], cells[:, -1] = ord("0") + active, ord("\n")
    with Path(path).open("wb") as file:
        file.write(",".join([*(f"d{k}" for k in range(columns)), "active\n"]).encode())
        file.write(cells.data)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_table(table := f"{folder}/molecules.csv")
        build = ("build", "sido", "--set", f"table={table}", "--set", "target=active", "--force")
        seconds, peak = min(command(*build, "-o", f"{folder}/sido") for _ in range(2))
    header("210 million cells, from CSV to text", "Seconds", "Peak MB")
    row("`gensim build sido`", f"{seconds:.1f}", f"{peak:,.0f}")
