"""The one rule for whether a stored answer is current, stale or to be redone."""

from enum import Enum, auto
from functools import cache

from describe_batch import reader
from describe_batch.providers.prompts import Prompts
from describe_batch.records import MASKED_REVISION, AnswerState
from describe_batch.settings import RedoSettings

_READER = "reader/"
READER_REVISION = _READER + reader.REVISION


class Standing(Enum):
    CURRENT = auto()
    STALE = auto()
    """It stays, though our reader or prompts have changed since."""
    REREAD = auto()
    """The local reader does it again. Nobody else is asked, so it is free."""
    REDO = auto()

    @property
    def is_settled(self) -> bool:
        return self in (Standing.CURRENT, Standing.STALE)


def standing_of(state: AnswerState, task: str | None, wanted: RedoSettings) -> Standing:
    """`task` is that of a description, and None for a transcription."""
    outcome, revision, is_spared = state
    if outcome in (None, "retry") or (outcome != "good" and wanted.retry_failed):
        return Standing.REDO
    if outcome == "good" and is_spared and wanted.route == "all":
        return Standing.REDO
    if revision in (READER_REVISION, prompts_revision(task)):
        return Standing.CURRENT
    if is_local(revision):
        is_due = wanted.refresh or wanted.reread or revision == MASKED_REVISION
        return Standing.REREAD if is_due else Standing.STALE
    return Standing.REDO if wanted.refresh and outcome != "failed" else Standing.STALE


def is_local(revision: str | None) -> bool:
    return str(revision).startswith(_READER)


@cache
def prompts_revision(task: str | None) -> str:
    return Prompts(None, None).revision(task)
