"""The recipes that come with the package. The first line of each says what it builds."""

from importlib import resources

from causal_gensim.noise.errors import match


def preset_names() -> list[str]:
    files = (entry.name for entry in resources.files(__name__).iterdir())
    return sorted(name.removesuffix(".yaml") for name in files if name.endswith(".yaml"))


def preset_text(name: str) -> str:
    file = resources.files(__name__) / f"{match('preset', name, preset_names())}.yaml"
    return file.read_text(encoding="utf-8")


def preset_summary(name: str) -> str:
    return preset_text(name).partition("\n")[0].removeprefix("# ")
