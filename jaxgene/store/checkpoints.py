"""Checkpoints. Step g holds the strategy's state as generation g begins.

Only NumPy arrays and JSON are stored, so a checkpoint opens on any device.
"""

import logging
import shutil
from pathlib import Path

from jaxgene.core import checksums, files
from jaxgene.core.errors import DamageError, JaxgeneError
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.settings import Settings
from jaxgene.store import orbax_folders, storage
from jaxgene.store.orbax_folders import CHECKSUMS

log = logging.getLogger(__name__)
_UNFINISHED = ".orbax-checkpoint-tmp"  # being written, or deleted


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def steps(self) -> list[int]:
        names = (path.name for path in self._folder.glob("*"))
        return sorted(int(name) for name in names if name.isascii() and name.isdigit())

    def save(self, snapshot: Snapshot, keep: int) -> None:
        self.write(snapshot.generation, storage.to_arrays(snapshot), keep)

    def write(self, step: int, arrays: storage.Arrays, keep: int) -> None:
        """Older checkpoints go only once this one is on the disk."""
        target = self._folder / str(step)
        draft = target.with_suffix(_UNFINISHED)
        with files.writing(target):
            contents = orbax_folders.write(arrays)
            self.tidy()
            files.make_folder(self._folder)
            _store(contents, draft)
            if target.exists():
                self._delete(step)
            _move(draft, target)
            files.flush(self._folder)
            for older in self.steps()[:-keep]:
                self._delete(older)

    def tidy(self) -> None:
        for leftover in self._folder.glob(f"*{_UNFINISHED}*"):
            shutil.rmtree(leftover, ignore_errors=True)

    def _delete(self, step: int) -> None:
        """Renamed first, so that a half-deleted checkpoint is never taken for a damaged one."""
        folder, doomed = self._folder / str(step), self._folder / f"{step}{_UNFINISHED}-old"
        files.patiently(shutil.rmtree, doomed if files.rename_folder(folder, doomed) else folder)

    def newest(self, latest: int) -> tuple[int, storage.Arrays] | None:
        """The newest sound checkpoint up to step `latest`. Newer ones are set aside."""
        for step in reversed(self.steps()):
            if faults := self.faults(step, latest):
                self.set_aside(step, faults)
                continue
            return step, self._read(step)
        return None

    def restore(self, settings: Settings, latest: int) -> Snapshot | None:
        found = self.newest(latest)
        return found and self.snapshot(found[0], settings, found[1])

    def snapshot(
        self, step: int, settings: Settings, arrays: storage.Arrays | None = None
    ) -> Snapshot:
        arrays = arrays or self._read(step)
        if "tree" in arrays:
            return storage.from_arrays(step, arrays)
        if "snapshot" in arrays:  # version 2
            return storage.from_bytes(step, arrays["snapshot"].tobytes())
        return storage.paper_snapshot(step, arrays, settings.body)  # version 1

    def faults(self, step: int, latest: int, listed: bool = False) -> dict[Path, str]:
        """What is wrong with it, by file. With `listed`, it must have its list of checksums."""
        folder = self._folder / str(step)
        contents = orbax_folders.contents_of(folder)
        if step > latest:
            return {folder: "the history before it is missing"}
        if CHECKSUMS not in contents and not listed:
            try:
                self._read(step)
            except DamageError as error:
                return {folder: str(error)}
            return {}
        sums = checksums.unsealed(contents.get(CHECKSUMS, b""))
        return {
            folder / name: "it has changed" if name in contents else "it is missing"
            for name, expected in (sums or {CHECKSUMS: ""}).items()
            if name not in contents or checksums.of(contents[name]) != expected
        }

    def _read(self, step: int) -> storage.Arrays:
        folder = self._folder / str(step)
        contents = orbax_folders.contents_of(folder)
        try:
            return orbax_folders.read(contents, folder)
        except JaxgeneError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0][:120]
            raise DamageError(f"Orbax cannot read {folder}: {cause}") from None

    def set_aside(self, step: int, faults: dict[Path, str]) -> None:
        folder, (path, cause) = self._folder.with_name("damaged-checkpoints"), min(faults.items())
        with files.writing(folder):
            folder.mkdir(exist_ok=True)
            aside = folder / f"{step}-{len(list(folder.iterdir()))}"
            _move(self._folder / str(step), aside)
        log.warning(
            "Checkpoint %d is damaged (%s: %s). It is now %s.", step, path.name, cause, aside
        )


def _store(contents: orbax_folders.Contents, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    for path in (*folder.rglob("*"), folder):
        files.flush(path)


def _move(folder: Path, target: Path) -> None:
    """Where folders cannot be renamed it is copied. A copy that is cut off fails its checksums."""
    if not files.rename_folder(folder, target):
        _store(orbax_folders.contents_of(folder), target)
        files.patiently(shutil.rmtree, folder)
