"""Print the API reference, from the docstrings of the public names."""

import dataclasses
import inspect
import re
from functools import cached_property

import causal_gensim as cg

GROUPS = {
    "Releases": ("workflows.build", "workflows.verify", "releases", "tasks"),
    "Scoring and auditing": (
        "workflows.audit",
        "workflows.rank",
        "workflows.run",
        "workflows.score",
        "metrics",
        "conformance",
    ),
    "Publishing and benchmarks": ("exporting", "benching"),
    "Files and real tables": ("formats", "real_tables"),
    "Models": ("generators",),
    "Noise and errors": ("noise",),
}


def signature(thing):
    """Return the parameters without annotations, whose spelling differs between Pythons."""
    if isinstance(thing, property | cached_property) or thing is cg.GensimError:
        return ""
    parameters = inspect.signature(thing).parameters.values()
    shown = (p for p in parameters if p.name != "self" and not p.name.startswith("_"))
    text = str(inspect.Signature([p.replace(annotation=p.empty) for p in shown]))
    return re.sub(r"<[^>]*>", "...", text)


def members(thing):
    """Return the methods and properties that users may rely on: those of models and results."""
    if thing not in (cg.Model, cg.LaggedModel, cg.Release, cg.ProbedTable, cg.Case):
        return {}
    fields = {f.name for f in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else ()
    kinds = property | cached_property | type(signature)
    found = {name: part for name, part in vars(thing).items() if isinstance(part, kinds)}
    return {name: part for name, part in found.items() if name[0] != "_" and name not in fields}


def markdown(thing):
    text = re.sub(r"(?m)^(\w+)\n-+\n", r"**\1**\n\n", inspect.getdoc(thing) or "")
    text = re.sub(r"(?m)^(>>> .*(?:\n.+)*)", r"```pycon\n\1\n```", text)
    item = lambda found: f"- `{found[1]}`: {' '.join(found[2].split())}\n"  # noqa: E731
    return re.sub(r"(?m)^([\w, ]+)\n((?:    .*\n?)+)", item, text).strip()


def reference():
    parts = ["# API", "`import causal_gensim as cg`. All else in the package is internal."]
    for title, homes in GROUPS.items():
        parts.append(f"## {title}")
        for name in cg.__all__:
            if (thing := getattr(cg, name)).__module__.partition(".")[2].startswith(homes):
                parts += [f"### {name}", f"`{name}{signature(thing)}`", markdown(thing)]
                for member, part in members(thing).items():
                    parts.append(f"**`{name}.{member}{signature(part)}`** {markdown(part)}".strip())
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
