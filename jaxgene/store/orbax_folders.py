"""Arrays to the files of an Orbax checkpoint, and back.

Orbax works in a temporary folder. It takes a path for a pattern, so it cannot read what it wrote
under a name such as `run[1]`, and it reports a failing disk and a damaged file alike.
"""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.core import checksums, files
from jaxgene.store.storage import Arrays

# Version 1 held the paper's members and champions, and version 2 a snapshot as one `.npz` file.
FORMAT_VERSION = 3
CHECKSUMS = "checksums.json"  # of the other files, from version 2 on
Contents = dict[str, bytes]  # files by their paths within a checkpoint


def contents_of(folder: Path) -> Contents:
    with files.reading(folder):
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): files.read_bytes(path) for path in paths}


def write(arrays: Arrays) -> Contents:
    """Raises `OSError` unless it can be read back. Orbax takes no empty array, so those are left
    out."""
    import orbax.checkpoint as ocp

    arrays = {name: array for name, array in arrays.items() if array.size}
    info = ocp.args.JsonSave({"version": FORMAT_VERSION})
    items = ocp.args.Composite(arrays=ocp.args.StandardSave(arrays), info=info)
    options = ocp.CheckpointManagerOptions(
        enable_async_checkpointing=False, create=False, **_alone()
    )
    with tempfile.TemporaryDirectory(prefix="jaxgene-") as name:
        folder = Path(name).resolve() / "0"
        try:
            with ocp.CheckpointManager(folder.parent, options=options) as manager:
                manager.save(0, args=items, force=True)
            stored = _restore(folder)
            if not all(np.array_equal(stored[key], array) for key, array in arrays.items()):
                raise ValueError("it does not read back as it was written")
        except (ValueError, OSError) as error:
            raise OSError(f"Orbax failed in {name}: {str(error).partition(' [')[0]}") from error
        for marker in folder.rglob("commit_success.txt"):
            marker.write_bytes(b"")  # it names the temporary folder
        contents = contents_of(folder)
    sums = {name: checksums.of(data) for name, data in contents.items()}
    return contents | {CHECKSUMS: checksums.sealed(sums, indent=2)}


def read(contents: Contents, origin: Path) -> Arrays:
    """The caller checks the files against `CHECKSUMS`. Damage raises anything, from several
    libraries."""
    info = json.loads(contents["info/metadata"])
    files.check_version(info["version"], FORMAT_VERSION, origin)
    with files.writing(Path(tempfile.gettempdir())):
        temporary = tempfile.TemporaryDirectory(prefix="jaxgene-")
    with temporary as name:
        for path, data in ((Path(name, path), data) for path, data in contents.items()):
            with files.writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        arrays = _restore(Path(name).resolve())
    if CHECKSUMS not in contents:  # up to version 2, the arrays have a checksum of their own
        found = hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays)))
        if found.hexdigest() != info.get("sha256"):
            raise ValueError("its checksum is missing, or does not match")
    return arrays


def _restore(folder: Path) -> Arrays:
    import orbax.checkpoint as ocp

    with ocp.Checkpointer(ocp.StandardCheckpointHandler(), **_alone()) as reader:
        return reader.restore(folder / "arrays")


def _alone() -> dict[str, Any]:
    """Host 0 saves by itself, without waiting on the others."""
    import orbax.checkpoint as ocp

    me = ocp.multihost.process_index()  # which on a TPU pod need not be 0
    return {"multiprocessing_options": ocp.options.MultiprocessingOptions(me, {me})}
