"""What a new Python process needs in order to import what this one does."""

import os
import sys
from pathlib import Path


def import_variables() -> dict[str, str]:
    """Notebooks and clusters add packages through `sys.path`, which a child does not inherit. The
    working folder stays out, or a user's `random.py` there would be imported."""
    folders = (str(Path(entry).absolute()) for entry in sys.path if entry)
    return {"PYTHONPATH": os.pathsep.join(folders), "PYTHONSAFEPATH": "1"}
