"""Our own source, for programs that must run where the package is not installed.

Only imports at the top of a file are followed, so such a program imports there all that it uses.
"""

import importlib.util
import re
from pathlib import Path

_IMPORT = re.compile(r"^from (causal_gensim[.\w]*) import (\([^)]*\)|.*)\n", re.M)


def _file(module: str) -> Path | None:
    spec = importlib.util.find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None


def modules_behind(program: str) -> dict[str, str]:
    """Return the text of each of our modules that a program imports, by its installed path."""
    found: dict[str, str] = {}
    texts = [program]
    while texts:
        for module, names in _IMPORT.findall(texts.pop()):
            parts = module.split(".")
            wanted = [".".join(parts[:k]) for k in range(1, len(parts) + 1)]
            if _is_package(_file(module)):
                wanted += [f"{module}.{name}" for name in re.findall(r"\w+", names)]
            for name, file in ((name, _file(name)) for name in wanted):
                path = name.replace(".", "/") + ("/__init__.py" if _is_package(file) else ".py")
                if file and path not in found:
                    found[path] = file.read_text(encoding="utf-8")
                    texts.append(found[path])
    return found


def _is_package(file: Path | None) -> bool:
    return file is not None and file.name == "__init__.py"


def as_one_file(program: str) -> str:
    """Put each of our modules in the place of its import."""

    def source(match: re.Match[str]) -> str:
        file = _file(match[1])
        assert file and not _is_package(file)
        return f"\n# From {match[1]}:\n{as_one_file(file.read_text(encoding='utf-8'))}\n"

    return _IMPORT.sub(source, program)
