"""The cores that this process may use."""

import functools
import os


def core_count() -> int:
    pinned = hasattr(os, "sched_getaffinity")
    return _within_quota(len(os.sched_getaffinity(0)) if pinned else os.cpu_count() or 1)


@functools.cache
def _within_quota(visible: int) -> int:
    """A container sees all its host's cores, though it may have the time of only two."""
    import loky

    return min(visible, loky.cpu_count())
