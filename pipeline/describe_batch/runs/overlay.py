"""What a run lays over the stored answers, whatever its inputs: masks and corrections."""

import shutil
from collections.abc import Iterator

from msgspec.structs import replace

from describe_batch.errors import SetupError
from describe_batch.outputs.pages import PAGES
from describe_batch.privacy.masking import Masking
from describe_batch.records import Correction
from describe_batch.runs.output.folder import OutputFolder
from describe_batch.runs.output.lineage import witness_in
from describe_batch.settings import Settings, flag
from describe_batch.sources.corrections import read_corrections
from describe_batch.store import history, masks
from describe_batch.store.corrections import (
    Corrections,
    follow_sources,
    put_corrections,
    sources_of,
    stored_corrections,
)
from describe_batch.store.database import Database
from describe_batch.store.pages import PageCopies
from describe_batch.store.remembered import remember
from describe_batch.text import amount

_MOST_NAMED = 10
_ORIGINALS_KEPT = (
    "state.db still holds {} from before the masking, and nothing else does. --secrets mask "
    "erases them for good, and --secrets warn brings them back."
)


class Overlay:
    def __init__(self, given: Settings) -> None:
        """`given` has only what this run was told. A bad file of corrections is refused here."""
        self._given, self._notes = given, list[str]()
        self._corrections = read_corrections(given.corrections) if given.corrections else None

    def apply(self, folder: OutputFolder, masking: Masking) -> None:
        database, report = folder.database, folder.path / "report"
        self._refuse_to_forget(folder)
        with database.transaction():
            remember(database, self._given)
            if not self._given.dry_run:
                masks.put_under(database, masking)
            if self._corrections is not None:
                self._replace_corrections(database, self._corrections, masking)
            # Copies that were left to go stale would show what is later masked or hidden.
            copies, has_pages = PageCopies(database), (folder.path / PAGES).exists()
            copies.want(self._given.write_pages or (copies.are_wanted and has_pages))
            if self._given.secrets == "mask":
                masks.erase_originals(database)
        if masks.must_publish(database) and report.exists():
            shutil.rmtree(report)
            self._notes.append(
                "The report may have shown what is now kept back, so it was removed."
            )

    def notes(self, database: Database) -> Iterator[str]:
        yield from self._notes
        if self._given.dry_run:
            return
        if originals := masks.count_originals(database):
            yield _ORIGINALS_KEPT.format(f"the secrets of {amount(originals, 'stored text')}")
        total, unmatched = len(stored_corrections(database)), stored_corrections(database, True)
        if total:
            whose = "" if self._given.corrections else ", which this folder remembers"
            yield f"Applied {total - len(unmatched):,} of {amount(total, 'correction')}{whose}."
        for correction in unmatched[:_MOST_NAMED]:  # never by its words, which may be a secret
            target = correction.source or str(correction.sha256)[:12]
            yield f"The correction in row {correction.line} does not match: {target}."
        if unmatched[_MOST_NAMED:]:
            yield f"{len(unmatched) - _MOST_NAMED:,} more do not match; see the report."

    def _refuse_to_forget(self, folder: OutputFolder) -> None:
        """A state that takes the place of a lost one does not know what was kept back."""
        witness = witness_in(folder.path)
        if not witness or witness.position.store_id == history.position(folder.database).store_id:
            return
        if lost := [flag(n) for n in witness.remembers if getattr(self._given, n, "") is None]:
            raise SetupError(
                f"This folder remembered {' and '.join(lost)}, in a state that is lost. Give the "
                "same again, or else none for a mask and an empty file for the corrections."
            )

    def _replace_corrections(
        self, database: Database, given: list[Correction], masking: Masking
    ) -> None:
        earlier, was_hidden = stored_corrections(database), Corrections(database).hidden
        known = {correction.reference: correction for correction in earlier}
        corrections = [
            replace(known[c.remembered], line=c.line, remembered=c.remembered)
            if c.remembered in known
            else masks.masked_correction(masking, c)
            for c in given
        ]
        put_corrections(database, corrections)
        follow_sources(database)
        hidden = Corrections(database).hidden
        if hidden - was_hidden:
            masks.require_publishing(database)
        if withdrawn := set(map(_effect, earlier)) - set(map(_effect, corrections)):
            self._notes.append(f"Withdrew {amount(len(withdrawn), 'earlier correction')}.")
        if back := sources_of(database, was_hidden - hidden):
            rest = f" and {len(back) - _MOST_NAMED:,} more" if back[_MOST_NAMED:] else ""
            self._notes.append(f"No longer hidden: {', '.join(back[:_MOST_NAMED])}{rest}.")


def _effect(correction: Correction) -> Correction:
    return replace(correction, line=0, remembered=None)
