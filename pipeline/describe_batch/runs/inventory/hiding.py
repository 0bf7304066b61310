"""Know which contents are hidden before any is sent, since a copy may come first."""

from contextlib import suppress

import anyio

from describe_batch.answering.image import Runner
from describe_batch.errors import ImageError
from describe_batch.records import Part
from describe_batch.store.corrections import (
    Corrections,
    follow_sources,
    note_content,
    stored_corrections,
)
from describe_batch.store.database import Database
from describe_batch.store.worklist import Queued


class Hiding:
    def __init__(self, database: Database) -> None:
        self._db, self._contents = database, Corrections(database).hidden
        hides = (c for c in stored_corrections(database) if c.hide and not c.sha256)
        self.sources = {str(correction.source) for correction in hides}
        """That hide whatever content they have."""
        self._documents = {
            source[:place] for source in self.sources for place, c in enumerate(source) if c == "#"
        }
        self.named = list[Queued]()
        """The queued inputs that a source names, or names a picture of."""

    def consider(self, queued: Queued) -> None:
        names = {queued.part.id, queued.part.source}
        if not queued.is_unchanged and (names & self.sources or names & self._documents):
            self.named.append(queued)

    def hides(self, part: Part, sha256: str) -> bool:
        for source in {part.id, part.source} & self.sources:
            note_content(self._db, source, sha256)
            self._contents.add(sha256)
        return sha256 in self._contents

    def hides_content(self, sha256: str) -> bool:
        return sha256 in self._contents

    async def identify(self, runner: Runner, queued: Queued, at_once: anyio.Semaphore) -> None:
        """Hash one of the named files. A fault is left for its turn in the queue."""
        with suppress(ImageError):
            async with at_once, runner.open(queued.part.address, queued.version) as image:
                if image:
                    self.hides(queued.part, image.identity.sha256)

    def follow_documents(self) -> None:
        """Call it once the named documents have their rows."""
        follow_sources(self._db)
        self._contents |= Corrections(self._db).hidden
