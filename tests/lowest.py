"""Print a requirements file that pins each dependency and extra to the lowest version allowed."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
for needs in (project["dependencies"], *extras):
    for requirement in needs:
        bound = re.match(r"([^<>=!~]+)>=([\w.]+)", requirement)
        if not bound:
            sys.exit(f"pyproject.toml: give {requirement} a lower bound, as NAME>=VERSION.")
        print(f"{bound[1]}=={bound[2]}")
