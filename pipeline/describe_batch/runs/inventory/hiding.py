"""Know which contents are hidden before any is sent, since a copy may come first."""

from contextlib import suppress
from posixpath import basename

import anyio

from describe_batch.answering.image import HeldImage, Runner
from describe_batch.errors import ImageError, SetupError
from describe_batch.records import Part
from describe_batch.store.answers import Answers
from describe_batch.store.corrections import (
    Corrections,
    follow_sources,
    has_content,
    note_content,
    stored_corrections,
)
from describe_batch.store.database import Database
from describe_batch.store.worklist import Queued


class Hiding:
    def __init__(self, database: Database, answers: Answers) -> None:
        self._answers = answers
        self._db, self._contents = database, Corrections(database).hidden
        hides = (c for c in stored_corrections(database) if c.hide and not c.sha256)
        self.sources = {str(correction.source) for correction in hides}
        """That hide whatever content they have."""
        self._documents = {
            source[:place] for source in self.sources for place, c in enumerate(source) if c == "#"
        }
        self.unhashed = {sha256 for sha256 in self._contents if not answers.pixel_hash(sha256)}
        """Hidden contents whose pixels are not known."""
        self.named = list[Queued]()
        """The queued inputs that are hidden, or hold a hidden picture, and have to be looked at."""
        self._file_names = {basename(source): source for source in self.sources}
        self._namesakes = dict[str, str]()  # for a source that hides, an input of its file's name

    def consider(self, queued: Queued) -> None:
        names = {queued.part.id, queued.part.source}
        if not names & self.sources and (
            meant := self._file_names.get(basename(queued.part.source))
        ):
            self._namesakes.setdefault(meant, queued.part.source)
        is_named = names & self.sources or names & self._documents
        if (is_named and not queued.is_unchanged) or queued.sha256 in self.unhashed:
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
        version = None if queued.sha256 in self.unhashed else queued.version
        with suppress(ImageError):
            async with at_once, runner.open(queued.part.address, version) as image:
                if image:
                    self.hides(queued.part, image.identity.sha256)
                    await self.note_pixels(image)

    async def note_pixels(self, image: HeldImage) -> None:
        """Of a hidden image, so that it is known when it is saved in another form."""
        if not self._answers.pixel_hash(sha256 := image.identity.sha256):
            with suppress(ImageError):
                self._answers.put_facts(sha256, await image.facts())
                self._answers.put_pixel_hash(sha256, await image.pixel_hash())

    def follow_documents(self) -> None:
        """Call it once the named documents have their rows."""
        follow_sources(self._db)
        self._contents |= Corrections(self._db).hidden

    def refuse_near_misses(self) -> None:
        """Once all that is named has been looked at: an upload cannot be taken back."""
        for source, namesake in self._namesakes.items():
            if not has_content(self._db, source):
                raise SetupError(
                    f"A correction hides {source}, which is no input's source. If it means "
                    f"{namesake}, write that; else remove it. Nothing was sent."
                )
