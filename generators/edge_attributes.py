"""What the attributes of an edge mean, in a file of any format or in a networkx graph."""

import functools
import math
import re
from collections.abc import Mapping
from typing import Any

from causal_gensim.noise.errors import GensimError
from causal_gensim.noise.records import whole

Attributes = Mapping[Any, Any]

# What the name of a column or attribute stands for, once `plain` has respelled it.
MEANINGS = {
    name: meaning
    for meaning, names in {
        "lag": "lag lags timelag timelags lagtime delay timedelay tau",
        "weight": "weight edgeweight strength coefficient coef beta",
        "edge": "edge isedge hasedge exists present",
        "kind": "kind type edgetype mark marks",
        "directed": "directed",
        "label": "label edgelabel",
        "remark": "id key index name note notes comment comments remark remarks description "
        "reference url color colour pos graphics suid sharedname interaction sharedinteraction "
        "locationcause locationeffect",
    }.items()
    for name in names.split()
}
_TRUTHS = dict.fromkeys(("1", "1.0", "1,0", "true", "yes"), True)
_TRUTHS |= dict.fromkeys(("0", "0.0", "0,0", "false", "no"), False)
_IS_DIRECTED = dict.fromkeys(("directed", "-->", "->"), True)
_IS_DIRECTED |= dict.fromkeys(("undirected", "---", "--"), False)
_MARK = re.compile(r"<-|->|[o@]-[-o@]|--[o@]|'>'|bidirect")


def edge_meaning(
    attributes: Attributes, directed: bool, *, in_memory: bool
) -> tuple[int, bool, bool]:
    """Return an edge's lag, whether it is there at all, and whether it is directed."""
    lags, verdicts, label = set(), set(), ""
    for key, value in attributes.items():
        text = "" if value is None else str(value).strip().lower()
        meaning = MEANINGS.get(plain(key))
        if meaning == "edge" and (text in _IS_DIRECTED or _MARK.search(text)):
            meaning = "kind"
        if meaning == "edge":
            verdicts.add(truth(key, text))
        elif not text:
            continue
        elif meaning == "lag":
            lags.add(read_lag(text))
        elif meaning == "weight":
            verdicts.add(weight(text) != 0)
        elif meaning == "directed":
            directed = truth(key, text)
        elif meaning == "kind" and text in _IS_DIRECTED:
            directed = _IS_DIRECTED[text]
        elif meaning == "kind" and (_MARK.search(text) or not in_memory):
            raise unheld_mark(value)
        elif meaning in ("label", "remark") and text not in ("->", "-->"):
            if len(text) <= 3 and (text in _IS_DIRECTED or _MARK.search(text)):
                raise GensimError(f"its {key} is the mark {text!r}. Call that `kind`.")
            if meaning == "label":
                label = text
        elif meaning is None and (not in_memory or _names_a_lag(key)):
            raise GensimError(
                f"{key!r:.40} is not understood, and may deny the edge or hold a lag. "
                "Remove it, or call it lag, weight (0 is no edge) or note."
            )
    if not (lags or in_memory) and re.search(r"^-?\d+$|\blag|\bt ?- ?\d", label):
        raise GensimError(f"its label {label!r:.40} may be a lag. Call it lag, or remove it.")
    if len(lags) > 1 or len(verdicts) > 1:
        raise GensimError("its attributes disagree on its lag or its presence. Keep one.")
    lag = lags.pop() if lags else 0
    if lag and not directed:
        raise GensimError("an undirected edge cannot have a lag. Point it forward in time.")
    return lag, all(verdicts), directed


@functools.lru_cache(maxsize=256)
def plain(key: Any) -> str:
    """Respell the name of a column or attribute, so that `Time lag` is `time_lag`."""
    return re.sub(r"[\W_]", "", str(key).lower())


def _names_a_lag(key: Any) -> bool:
    return bool(re.search(r"(?<![a-z])(lag|delay)", str(key).lower()))


def read_lag(given: Any) -> int:
    """A spreadsheet may write 2 as 2.0 or 2,00, but 2,000 may be two thousand."""
    spelled = re.fullmatch(r"(\d{1,9})(?:[.,](?!000$)0*)?", str(given).strip())
    return whole("a lag", int(spelled[1]) if spelled else given)


def truth(what: str, text: str) -> bool:
    if text.lower() not in _TRUTHS:
        raise GensimError(f"{what} is {text!r:.40}. Give 1 or 0, or true or false.")
    return _TRUTHS[text.lower()]


def weight(text: str) -> float:
    if text.lower() in _TRUTHS:
        return float(_TRUTHS[text.lower()])
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise GensimError(f"{text!r:.40} is not a number. Give 0 where there is no edge.")
    return value


def unheld_mark(mark: Any) -> GensimError:
    return GensimError(
        f"the mark {mark!r:.60} cannot be held. Give only directed and undirected edges."
    )
