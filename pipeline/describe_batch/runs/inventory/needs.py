"""The one rule for what an input needs. `standing` says whether each of its answers stands."""

from enum import Enum, auto


class Need(Enum):
    NOTHING = auto()
    WAIT = auto()
    """It lacks an answer that cannot be had now."""
    CHECK = auto()
    """Its content has to be looked at, and needs no work if it is what it was."""
    WORK = auto()


def need_of(
    *, is_unchanged: bool, is_settled: bool, is_out: bool = False, is_stopped: bool = False
) -> Need:
    """`is_settled` and `is_out`, in a batch, are said of the jobs of the content last seen."""
    if not is_unchanged:
        return Need.CHECK if is_settled or is_out else Need.WORK
    if is_settled:
        return Need.NOTHING
    return Need.WAIT if is_out or is_stopped else Need.WORK
