"""Does public/ hold anything secret, under whatever name, and can the seed be guessed?"""

import bz2
import contextlib
import gzip
import hashlib
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, final

import numpy as np

from causal_gensim.auditing.findings import Finding, finding
from causal_gensim.formats.text import MIB
from causal_gensim.formats.writers import WRITERS
from causal_gensim.noise.errors import GensimError, listing
from causal_gensim.recipes.loading import load_recipe
from causal_gensim.releases.manifest import files_in, sha256
from causal_gensim.releases.release import Release

SEED_BITS = 64
_READ_BYTES, _DEPTH, _PREFIX = 64 * MIB, 3, 2000
_MARKS = {
    rb"causal-gensim (model|probes|release)": "a model or a manifest",
    rb"<title>Audit of ": "an audit's report",
    rb"(?m)^\W*test_sets\W*:": "a recipe",
    rb"(?im)^\W*column\W+variable\W+(role|lag)": "the columns' meanings",
}
_PRIVATE_NAME = re.compile(r"(?i)(_(test|twin)\.targets|_feat\.(mb|good|related|connected))$")
_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NUMBER = re.compile(rb"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


def seed_finding(release: Release) -> Finding:
    if (bits := (release.seed or 0).bit_length()) <= SEED_BITS:
        return Finding(
            "seed", "fail", f"A seed of {bits} bits can be guessed. Build without --seed."
        )
    return Finding("seed", "pass", f"It has {bits} bits.")


def file_findings(release: Release) -> list[Finding]:
    listed, search = release.manifest["files"], _Search(release)
    public = [name for name in files_in(release.path) if name.startswith("public/")]
    leaks = [f"{name} holds {what}." for name in public if (what := search.in_file(name))]
    links = (p for p in (release.path / "public").rglob("*") if p.is_symlink() and p.is_dir())
    leaks += [f"public/{path.name} is a link to a folder." for path in links]
    leaks += ["public/ holds a git repository, with all its history."] * any(
        "/.git/" in name for name in public
    )
    changed = [name for name in listed if release._fault(name)] + sorted(set(public) - set(listed))
    return [
        finding("secret content", leaks[:12], "None was found in public/.", "fail"),
        finding(
            "files", [f"Not as built: {listing(changed)}."] * bool(changed), "All are as built."
        ),
    ]


def _numbers(content: bytes) -> list[float]:
    if content.startswith(b"\x93NUMPY"):
        with contextlib.suppress(ValueError, TypeError, MemoryError):
            return list(map(float, np.load(io.BytesIO(content)).ravel()[: 10 * _PREFIX]))
    return list(map(float, _NUMBER.findall(content[: MIB // 2])))


def _pattern(values: list[float]) -> bytes:
    """Spell numbers so that 0 for -1, or fewer decimals, make no difference."""
    return "".join(f" {0 if value == -1 else value:.3g} " for value in values).encode()


@final
class _Search:
    def __init__(self, release: Release) -> None:
        self.release, files = release, release.manifest["files"]
        recipe = load_recipe(release._file("private/recipe.yaml"), {})[0]
        pairs = zip(release.sets, recipe.test_sets, strict=False)
        self.lists = {f"public/{name}_feat.manip" for name, test in pairs if test.disclosed}
        self.lists |= {name for name in files if name.endswith(".calib") and recipe.grid}
        parts = [f"_train{end}" for end in (".targets", ".manip", WRITERS[recipe.format].suffix)]
        parts += [f"_test{WRITERS[recipe.format].suffix}"] * (not recipe.private_test_data)
        self.data = tuple(
            f"public/{n}{part}" for n in release.sets or [release.name] for part in parts
        )
        private = [n for n in files if n.startswith("private/") and (release.path / n).is_file()]
        self.digests = {files[n]: n for n in private if (release.path / n).stat().st_size}
        self.short, self.long = {}, {}
        for name in private:
            if "_feat." in name or name.endswith(".targets"):
                with (release.path / name).open("rb") as file:
                    values = _numbers(file.read(MIB))
                if "_feat." in name and values:
                    self.short[tuple(sorted(values))] = name
                elif len(values) >= 50 and len(set(values[:_PREFIX])) > 1:
                    self.long[_pattern(values[:_PREFIX])] = name
        edges = release._table("graph") if "private/graph.csv" in files else []
        self.edges = {
            (row["cause"], row["effect"]) for row in edges if row["cause"] != row["effect"]
        }
        hidden = not recipe.show_names and "private/columns.csv" in files
        self.names = {row["variable"] for row in release._table("columns")} if hidden else set()
        self.names = {n for n in self.names if len(n) > 2 and not re.fullmatch(r"F?[\d.]+", n)}
        self.answers = self._answers() if release.kind == "video" else {}

    def _answers(self) -> dict[bytes, str]:
        from causal_gensim.scoring.video import stored_steps

        moving = (step for step in stored_steps(self.release) if np.ptp(step.answer, axis=0).any())
        return {b"".join(map(_mark, s.answer)): f"the answer to step {s.number}" for s in moving}

    def _as_built(self, name: str) -> bool:
        return name in self.release.manifest["files"] and not self.release._fault(name)

    def in_file(self, name: str) -> str | None:
        path = self.release.path / name
        if not path.is_file():
            return None
        if _PRIVATE_NAME.search(name):
            return "answers, to judge by its name"
        twin = self.digests.get(sha256(path))
        if name in self.lists:
            own = name.replace("public/", "private/")
            if self.release.manifest["files"].get(own) == sha256(path):
                return None
        # Short files of targets or features can be equal by chance.
        expected = name in self.lists or (name.startswith(self.data) and self._as_built(name))
        if twin and not (expected and path.stat().st_size < 200) and name != "public/clamps.csv":
            return f"a copy of {twin}"
        with path.open("rb") as file:
            return self._in_content(file.read(MIB if expected else _READ_BYTES), 0, expected)

    def _in_content(self, content: bytes, depth: int, expected: bool = False) -> str | None:
        if depth and (twin := self.digests.get(hashlib.sha256(content).hexdigest())):
            return f"a copy of {twin}"
        for member in _members(content) if depth < _DEPTH else ():
            if found := self._in_content(member, depth + 1):
                return found
        if content.startswith(b"\x89HDF") and self.answers:
            return self._in_frames(content)
        seed = self.release.seed or 0
        spelled = rf"{seed}|{seed:x}" if seed > 10**12 else rf"seed\W{{1,4}}{seed}\b"
        for mark, what in {spelled.encode(): "the seed", **_MARKS}.items():
            if re.search(mark, content):
                return what
        if b"\0" in content[:1024] and not content.startswith(b"\x93NUMPY"):
            return None
        text = content[:MIB].decode(errors="replace")
        if self.names and (shown := self._shown_names(text)):
            return f"withheld names ({listing(shown[:3])})"
        if expected:
            return None
        lines = [re.findall(r"[^\s,;\"'>-]+", line) for line in text.splitlines()]
        if (
            self.edges
            and 2 * len(self.edges & {tuple(words[:2]) for words in lines}) > len(self.edges) > 1
        ):
            return "the graph"
        return self._in_numbers(content)

    def _shown_names(self, text: str) -> list[str]:
        words = {
            *re.findall(r"[\w.]+", text),
            *(w.strip(" \"'`") for w in re.split(r"[,;\t\n:|]", text)),
        }
        shown = sorted(self.names & words)
        return shown if len(shown) >= max(3, min(10, len(self.names) / 2)) else []

    def _in_numbers(self, content: bytes) -> str | None:
        values = _numbers(content)
        # A list on its own, or one of four or more features on a line among other text.
        lines = (_numbers(line) for line in content[: MIB // 8].splitlines())
        for listed in (values, *(line for line in lines if len(line) > 3)):
            if name := self.short.get(tuple(sorted(listed))):
                return f"the list in {name}"
        # Targets alone, as one column of a few, or as the first or last of many.
        columns = [_pattern(values[k::width]) for width in (1, 2, 3) for k in range(width)]
        rows = [line.strip(b" \t\r,;") for line in content.split(b"\n", _PREFIX + 9)[: _PREFIX + 9]]
        for ends in (
            (_NUMBER.findall(r[:40])[:1] for r in rows),
            (_NUMBER.findall(r[-40:])[-1:] for r in rows),
        ):
            columns.append(_pattern([float(word) for end in ends for word in end]))
        found = (name for pattern, name in self.long.items() if any(pattern in c for c in columns))
        return next((f"the answers in {name}" for name in found), None)

    def _in_frames(self, content: bytes) -> str | None:
        from causal_gensim.formats.frames import read_frames

        horizon = self.release.manifest["horizon"]
        with contextlib.suppress(GensimError):
            marks = list(map(_mark, read_frames(io.BytesIO(content))))
            runs = (b"".join(marks[k : k + horizon]) for k in range(len(marks)))
            return next((self.answers[run] for run in runs if run in self.answers), None)
        return None


def _mark(frame: np.ndarray) -> bytes:
    return hashlib.blake2b(frame.astype(np.float32).tobytes(), digest_size=8).digest()


def _members(content: bytes) -> Iterator[bytes]:
    """Yield what a zip, tar or compressed file holds, up to a limit in all."""
    stream, left = io.BytesIO(content), 4 * _READ_BYTES
    damaged = (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        tarfile.TarError,
    )
    with contextlib.suppress(*damaged):
        if content.startswith(b"PK"):
            with zipfile.ZipFile(stream) as archive:
                for info in archive.infolist():
                    with archive.open(info) as file:
                        yield (member := file.read(max(0, min(left, _READ_BYTES))))
                    left -= len(member)
        elif openers := [opener for mark, opener in _PACKERS.items() if content.startswith(mark)]:
            with openers[0](stream) as unpacked:
                yield unpacked.read(_READ_BYTES)
        elif content[257:262] == b"ustar":
            with tarfile.open(fileobj=stream, mode="r:") as tar:
                for entry in tar:
                    if entry.isfile() and (inner := tar.extractfile(entry)):
                        yield inner.read(_READ_BYTES)
