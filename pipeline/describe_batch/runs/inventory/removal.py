"""Decide which rows go. Only a source that was read to its end can say that an image is gone."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from describe_batch.errors import SetupError
from describe_batch.records import Part
from describe_batch.sources.names import IMAGE_SUFFIXES, ONLY_WITH_DOCUMENTS, is_document, suffix_of
from describe_batch.sources.patterns import Filters
from describe_batch.sources.source import Source, path_at
from describe_batch.store.inputs import Inputs
from describe_batch.urls import is_url

_FEW_VANISHED = 100
_MOST_NOTES = 10
_UNREADABLE = "The folder {path} cannot be read, so its rows were kept."
_DEAD_LINK = (
    "The link {path} leads nowhere, so its rows were kept. Restore its mount, or remove the link."
)
_UNMOUNTED = (
    "The folder {path} is empty and not the one that held its images, so its rows were kept. "
    "Restore its mount, or remove the folder."
)
_CUT_SHORT = (
    "The manifest {path} ends in the middle of a line, so the rows from there on were kept. "
    "Copy it again or, if it is whole, end it with a line break."
)
_REWRITTEN = "The manifest {path} changed while it was read, so the rows that it lacks were kept."
_WHOLE_SOURCE = ""


class Removal:
    def __init__(self, inputs: Inputs, filters: Filters, prune: bool) -> None:
        self.removed = 0
        self.notes: list[str] = []
        self._inputs, self._filters, self._prune = inputs, filters, prune
        self._cut_short: set[str] = set()

    def is_cut_short(self, source: Source, last: Part, has_changed: bool | None) -> bool:
        """Ask of a manifest without a final line break, once the rows before `last` are seen.

        `has_changed` is None for a new row. Many whole manifests end so, hence it takes evidence.
        """
        former_last, ended_line = (
            self._inputs.last_if_unseen(source.name),
            self._inputs.ended_line(source.name),
        )
        if not former_last or (former_last == last.id and not (has_changed and ended_line)):
            return False
        if has_changed is None:
            unseen = self._inputs.unseen(source.name)
            has_changed = not _names_an_image(last) or any(
                name.startswith(last.source) for _, name in unseen
            )
        if has_changed or ended_line:
            self._cut_short.add(source.name)
        return source.name in self._cut_short

    def drop_what_has_gone(self, sources: Sequence[Source], before: dict[str, int]) -> None:
        """`before` has the number of rows that each source had."""
        gaps = {source.name: self._gaps(source) for source in sources}
        for source in sources:
            self._check(source, gaps[source.name], before[source.name])
        for source in filter(lambda source: source.is_listing, sources):
            self._drop(source, gaps[source.name])
        if self._prune and not self.notes:
            self.removed += self._inputs.drop_unseen(None, lambda *_: True)

    def _gaps(self, source: Source) -> dict[str, str]:
        """The paths that the source could not see into, each with its note."""
        if source.name in self._cut_short:
            return {_WHOLE_SOURCE: _CUT_SHORT}
        if source.has_changed():
            return {_WHOLE_SOURCE: _REWRITTEN}
        if not (walk := source.walk):
            return {}
        # Emptied by hand, a folder stays the same one. A mount point without its mount does not.
        replaced = [p for p, mark in walk.empty if mark != self._inputs.folder_mark(source.name, p)]
        return (
            dict.fromkeys(walk.unknown, _DEAD_LINK)
            | dict.fromkeys(replaced, _UNMOUNTED)
            | dict.fromkeys(walk.unreadable, _UNREADABLE)
        )

    def _check(self, source: Source, gaps: dict[str, str], before: int) -> None:
        hidden, vanished = Counter[str](), 0
        for position, name in self._inputs.unseen(source.name):
            path = path_at(position) if source.walk else name
            if self._filters.excludes(path):
                continue
            if (gap := _gap_over(path, gaps)) is not None:
                hidden[gap] += 1
            else:
                vanished += source.is_listing and self._was_looked_for(source, path)
        if vanished > max(_FEW_VANISHED, before / 2) and not self._prune:
            raise SetupError(
                f"{vanished:,} of the {before:,} images in {source.name} have vanished, so their "
                "rows were kept. Check the mount, or pass --prune to drop them."
            )
        worth_a_note = sorted(gap for gap in gaps if hidden[gap] or gaps[gap] == _UNREADABLE)
        self.notes += [gaps[gap].format(path=gap or source.name) for gap in worth_a_note]
        del self.notes[_MOST_NOTES:]

    def _drop(self, source: Source, gaps: dict[str, str]) -> None:
        def is_gone(position: str, name: str) -> bool:
            path = path_at(position) if source.walk else name
            return self._filters.excludes(path) or (
                _gap_over(path, gaps) is None and self._was_looked_for(source, path)
            )

        self.removed += self._inputs.drop_unseen(source.name, is_gone)
        if source.is_manifest and not gaps:
            self._inputs.note_ending(source.name, source.ends_line)

    def _was_looked_for(self, source: Source, path: str) -> bool:
        if not source.walk:
            return True
        is_unopened = suffix_of(path) in ONLY_WITH_DOCUMENTS or path in source.walk.unopened
        return self._filters.includes(path) and (source.walk.takes_documents or not is_unopened)


def _gap_over(path: str, gaps: dict[str, str]) -> str | None:
    folders = accumulate(path.split("/")[:-1], lambda above, name: f"{above}/{name}")
    return next((folder for folder in (_WHOLE_SOURCE, *folders) if folder in gaps), None)


def _names_an_image(part: Part) -> bool:
    address = part.address
    is_known = suffix_of(address) in IMAGE_SUFFIXES or is_document(address)
    return is_url(address) or is_known or os.path.isfile(address)
