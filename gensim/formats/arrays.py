"""Arrays that a release keeps for itself: a .npz file with a JSON header, and no pickles."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from causal_gensim.formats.json_text import check_format
from causal_gensim.noise.errors import GensimError, located

FORMAT_VERSION = 2


def arrays_content(kind: str, header: Mapping[str, Any], **arrays: Any) -> bytes:
    text = json.dumps({"format": kind, "format_version": FORMAT_VERSION, **header})
    buffer = io.BytesIO()
    np.savez(buffer, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def read_arrays(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the header and the arrays of a file that `arrays_content` made."""
    with located(path):
        try:
            with np.load(path, allow_pickle=False) as file:
                header = json.loads(file["header"].tobytes())
                check_format(header, kind, FORMAT_VERSION)
                return header, {name: file[name] for name in file if name != "header"}
        except GensimError:
            raise
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise GensimError(f"it is not a whole {kind} ({error}). Restore it.") from None
