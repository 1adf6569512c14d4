"""Orbax checkpoints. Step g holds the strategy's state as generation g begins.

Only NumPy arrays and JSON are stored, so a checkpoint opens on any device.
"""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.runs import storage
from jaxgene.runs.storage import Arrays
from jaxgene.settings import Settings

log = logging.getLogger(__name__)
FORMAT_VERSION = 2  # version 1 held the members and champions of the paper's strategy


class Checkpoints:
    def __init__(self, folder: Path, keep: int) -> None:
        self._folder, self._keep = folder.resolve(), keep

    def steps(self) -> list[int]:
        names = (path.name for path in self._folder.glob("*"))
        return sorted(int(name) for name in names if name.isascii() and name.isdigit())

    def save(self, snapshot: Snapshot) -> None:
        """Older checkpoints go only once this one is on the disk."""
        import orbax.checkpoint as ocp

        arrays = {"snapshot": storage.as_array(storage.to_bytes(snapshot))}
        target = self._folder / str(snapshot.generation)
        info = {"version": FORMAT_VERSION, "sha256": _checksum(arrays)}
        with files.writing(target):
            self._folder.mkdir(parents=True, exist_ok=True)
            for leftover in (*self._folder.glob("*.orbax-checkpoint-tmp*"), target):
                shutil.rmtree(leftover, ignore_errors=True)
            try:
                with self._manager() as manager:
                    items = {
                        "arrays": ocp.args.StandardSave(arrays),
                        "info": ocp.args.JsonSave(info),
                    }
                    manager.save(snapshot.generation, args=ocp.args.Composite(**items), force=True)
            except ValueError as error:  # how the array store reports a failing disk
                raise OSError(str(error).partition(" [")[0]) from error
            for path in (*target.rglob("*"), target, self._folder):
                files.flush(path)
            for step in self.steps()[: -self._keep]:
                # Renamed first, so that a half-deleted checkpoint is never taken for a damaged one.
                doomed = self._folder / f"{step}.orbax-checkpoint-tmp-old"
                shutil.rmtree((self._folder / str(step)).rename(doomed))

    def restore(self, settings: Settings, latest: int) -> Snapshot | None:
        """The newest sound checkpoint up to step `latest`. Newer ones are set aside."""
        for step in reversed(self.steps()):
            try:
                arrays = self._read(step)
                if step > latest:
                    raise ValueError("the history before it is missing")
            except JaxgeneError:
                raise
            except Exception as error:  # damage surfaces as anything, from several libraries
                aside = self._set_aside(step)
                cause = f"{type(error).__name__}: {error}".splitlines()[0][:120]
                log.warning("Checkpoint %d is damaged (%s). It is now %s.", step, cause, aside)
            else:
                if "snapshot" in arrays:
                    return storage.from_bytes(step, arrays["snapshot"].tobytes())
                return storage.paper_snapshot(step, arrays, settings.body)
        return None

    def _read(self, step: int) -> Arrays:
        import orbax.checkpoint as ocp

        folder = self._folder / str(step)
        with ocp.Checkpointer(ocp.JsonCheckpointHandler(), **self._alone()) as reader:
            info = reader.restore(folder / "info")
        files.check_version(info["version"], FORMAT_VERSION, folder)
        with ocp.Checkpointer(ocp.StandardCheckpointHandler(), **self._alone()) as reader:
            arrays = reader.restore(folder / "arrays")
        if _checksum(arrays) != info["sha256"]:
            raise ValueError("its checksum does not match")
        return arrays

    def _set_aside(self, step: int) -> Path:
        folder = self._folder.with_name("damaged-checkpoints")
        with files.writing(folder):
            folder.mkdir(exist_ok=True)
            count = len(list(folder.iterdir()))
            return (self._folder / str(step)).rename(folder / f"{step}-{count}")

    def _alone(self) -> dict[str, Any]:
        """Host 0 saves by itself, without waiting on the others."""
        import orbax.checkpoint as ocp

        me = ocp.multihost.process_index()  # which on a TPU pod need not be 0
        return {"multiprocessing_options": ocp.options.MultiprocessingOptions(me, {me})}

    def _manager(self) -> Any:
        import orbax.checkpoint as ocp

        options = ocp.CheckpointManagerOptions(
            enable_async_checkpointing=False, create=False, **self._alone()
        )
        return ocp.CheckpointManager(self._folder, options=options)


def _checksum(arrays: Arrays) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
