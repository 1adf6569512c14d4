"""Arrays to the files of an Orbax checkpoint, and back.

Orbax works in a temporary folder. It takes a path for a pattern, so it cannot read what it wrote
under a name such as `run[1]`, and it reports a failing disk and a damaged file alike.
"""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.store.storage import Arrays

FORMAT_VERSION = 2  # version 1 held the members and champions of the paper's strategy
Contents = dict[str, bytes]  # files by their paths within a checkpoint


def contents_of(folder: Path) -> Contents:
    with files.reading(folder):
        paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): files.read_bytes(path) for path in paths}


def write(arrays: Arrays) -> Contents:
    """Raises `OSError` unless it can be read back."""
    import orbax.checkpoint as ocp

    items = {
        "arrays": ocp.args.StandardSave(arrays),
        "info": ocp.args.JsonSave({"version": FORMAT_VERSION, "sha256": _checksum(arrays)}),
    }
    options = ocp.CheckpointManagerOptions(
        enable_async_checkpointing=False, create=False, **_alone()
    )
    with tempfile.TemporaryDirectory(prefix="jaxgene-") as name:
        folder = Path(name).resolve() / "0"
        try:
            with ocp.CheckpointManager(folder.parent, options=options) as manager:
                manager.save(0, args=ocp.args.Composite(**items), force=True)
            _read(folder, folder)
        except (ValueError, OSError) as error:
            raise OSError(f"Orbax failed in {name}: {str(error).partition(' [')[0]}") from error
        return contents_of(folder)


def read(contents: Contents, origin: Path) -> Arrays:
    """Damage raises anything, from several libraries."""
    with files.writing(Path(tempfile.gettempdir())):
        temporary = tempfile.TemporaryDirectory(prefix="jaxgene-")
    with temporary as name:
        for path, data in ((Path(name, path), data) for path, data in contents.items()):
            with files.writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        return _read(Path(name).resolve(), origin)


def _read(folder: Path, origin: Path) -> Arrays:
    import orbax.checkpoint as ocp

    with ocp.Checkpointer(ocp.JsonCheckpointHandler(), **_alone()) as reader:
        info = reader.restore(folder / "info")
    files.check_version(info["version"], FORMAT_VERSION, origin)
    with ocp.Checkpointer(ocp.StandardCheckpointHandler(), **_alone()) as reader:
        arrays = reader.restore(folder / "arrays")
    if _checksum(arrays) != info["sha256"]:
        raise ValueError("its checksum does not match")
    return arrays


def _alone() -> dict[str, Any]:
    """Host 0 saves by itself, without waiting on the others."""
    import orbax.checkpoint as ocp

    me = ocp.multihost.process_index()  # which on a TPU pod need not be 0
    return {"multiprocessing_options": ocp.options.MultiprocessingOptions(me, {me})}


def _checksum(arrays: Arrays) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
