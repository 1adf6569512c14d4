"""How many starts of a series are different fights. A statistic must count each only once."""


def distinct_starts(starts: int, jitter: float, any_bearing: bool = False) -> int:
    """Without jitter, a pair has one fight from each seat, and further starts repeat those."""
    return starts if jitter or any_bearing else min(starts, 2)


def note_on_repeats(asked: int, counted: int) -> str:
    which = "count, one from each seat" if counted > 1 else "counts"
    note = f"Without jitter the starts repeat, so {counted} of the {asked} {which}."
    return note * (counted < asked)
