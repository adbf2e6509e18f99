"""Execute exported zips with the real causalbench-asu, and print each score."""

import json
import os
import sys
import traceback
from pathlib import Path


def offline(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError("This check must stay offline.")


def main(folder, task, dataset, mapping):
    from causalbench.modules import Context, Dataset, Metric, Model, Task

    def loaded(kind, pattern):
        return [(kind(zip_file=str(path)), {}) for path in Path(folder, task).glob(pattern)]

    run = Context.create(
        name="check",
        description="check",
        task=Task(module_id=1, version=1, zip_file=f"{folder}/{task}/task.zip"),
        datasets=[(Dataset(zip_file=f"{folder}/datasets/{dataset}.zip"), json.loads(mapping))],
        models=loaded(Model, "models/*.zip"),
        metrics=loaded(Metric, "metrics/*.zip"),
    ).execute()
    return {f"{r.model.name} {m.name}": m.output.score for r in run.results for m in r.metrics}


if __name__ == "__main__":
    sys.addaudithook(offline)
    try:
        print(json.dumps(main(*sys.argv[1:])), flush=True)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # After a failure, its profiler's thread would never end.
