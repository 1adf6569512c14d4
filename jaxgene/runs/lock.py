"""One trainer a folder. The system holds the lock, so it goes when its process does."""

import errno
import logging
import sys
from pathlib import Path
from typing import BinaryIO

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError

log = logging.getLogger(__name__)


def lock(folder: Path) -> BinaryIO:
    """Close the result to let go."""
    with files.writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        file = (folder / ".lock").open("ab")
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            file.close()
            raise JaxgeneError(
                f"another trainer is running in {folder}. Stop it, or choose another --out."
            ) from None
        log.warning("%s cannot be locked (%s). Run only one trainer in it.", folder, error.strerror)
    return file
