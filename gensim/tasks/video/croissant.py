"""A video release's training clips in a Croissant record."""

from pathlib import Path

from causal_gensim.formats.croissant import (
    INVENTED,
    Contents,
    Provenance,
    add_split,
    file_fields,
    record_set,
    splits_record_set,
)
from causal_gensim.formats.text import csv_text, write_text
from causal_gensim.releases.excerpts import copy_files
from causal_gensim.releases.manifest import MODEL
from causal_gensim.releases.stored import StoredRelease
from causal_gensim.tasks.base import Planner
from causal_gensim.tasks.video.stream import PUBLIC_CLAMPS, TRAIN_CLAMPS

FOOTAGE = Provenance(
    "Footage that the organisers supplied, whose origin is unknown.",
    "Unknown: the clips are as personal or sensitive as the footage.",
    "The biases of the footage carry over. Its causal structure is not known.",
    synthetic=False,
)


def record(release: StoredRelease, planner: Planner, folder: Path) -> Contents:
    rows, sources = [], dict[str, list[str]]({"clips.csv": []})
    for file in release.manifest.files:
        if file.startswith("public/train/"):
            place = file.removeprefix("public/")
            copy_files(release, {file: place}, folder)
            rows.append((Path(place).parent.name, int(Path(place).stem[1:]), place))
            sources[place] = [file]
    types: dict[str, type] = {"folder": str, "clip": int, "file": str}
    write_text(folder / "clips.csv", csv_text([list(types), *sorted(rows)]))
    about = "The training clips. Each file has its frames at /X/value/X/value."
    clips = record_set("clips", about, file_fields("clips", "clips.csv", types))
    add_split(clips, {"column": "file"}, "^(train)/.*$")
    sets = [clips, splits_record_set([])]
    types = {"clip": int, "factor": str, "kind": str, "value": float}
    types |= {"first_frame": int, "last_frame": int}
    streamed = "The disclosed manipulations in the stream of test clips, which the organisers keep."
    trained = "The manipulations in the training clips."
    for name, file, about, own in (
        ("manipulations", PUBLIC_CLAMPS, streamed, types),
        ("train_manipulations", TRAIN_CLAMPS, trained, {"folder": str, **types}),
    ):
        if release.parts(file) and release.file(file).read_bytes().count(b"\n") > 1:
            sets.append(record_set(name, about, file_fields(name, file, own)))
    origin = INVENTED if release.has(MODEL) else FOOTAGE
    return Contents(sets, sources, origin, "forecasting video", keeps_test_data=True)
