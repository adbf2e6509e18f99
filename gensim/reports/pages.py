"""A page of sections, each with words, tables and pictures. All text is escaped."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2

from causal_gensim import __version__
from causal_gensim.reports.words import spelled, title_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    caption: str
    png: bytes


class Section(NamedTuple):
    title: str
    text: str = ""
    """Each line is a paragraph."""
    tables: Sequence[Sequence[Mapping[str, Any]]] = ()
    pictures: Sequence[Picture] = ()


def picture(caption: str, figure: "Figure") -> Picture:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A name in a script the font lacks.
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return Picture(caption, buffer.getvalue())


def page(
    title: str,
    lead: str,
    sections: Sequence[Section],
    *,
    status: str = "",
    facts: Mapping[str, str] | None = None,
) -> str:
    """`status` colours the lead as it would a check. `facts` are listed under it."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"spelled": spelled, "titled": title_of}
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = (resources.files(__package__) / "page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        title=title, lead=lead, sections=sections, status=status, facts=facts, version=__version__
    )
