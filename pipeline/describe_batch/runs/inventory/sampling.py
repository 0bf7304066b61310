"""Choose the images of --sample: those whose hashes come first, so they are always the same."""

from collections.abc import Iterable
from contextlib import aclosing, suppress
from itertools import islice

import anyio

from describe_batch.errors import ImageError
from describe_batch.records import Part
from describe_batch.runs.inventory.hiding import Hiding
from describe_batch.settings import Settings
from describe_batch.sources.documents.opening import Opener
from describe_batch.sources.load import Loaded, Loader
from describe_batch.store.candidates import Candidates
from describe_batch.store.database import Database
from describe_batch.text import digest

_AT_A_TIME = 500  # parts


class Sample:
    """It hashes every local file and opens every document. Other inputs count by their address."""

    def __init__(self, database: Database, settings: Settings, hiding: Hiding) -> None:
        self.population = 0
        """How many distinct images and questions it is drawn from."""
        self._ids = set[str]()
        self._settings, self._hiding = settings, hiding
        self._candidates, self._loader = Candidates(database), Loader(settings)

    def __contains__(self, part: Part) -> bool:
        """Of an image, or of a document with one."""
        return part.id in self._ids

    async def draw(self, parts: Iterable[Part]) -> None:
        remaining = iter(parts)
        async with aclosing(Opener(self._settings)) as opener:
            while batch := await anyio.to_thread.run_sync(list, islice(remaining, _AT_A_TIME)):
                for part in batch:
                    with suppress(ImageError):  # it costs nothing, and a whole run tells of it
                        await (self._add(part) if part.folder is None else self._open(part, opener))
        self._candidates.drop(self._hiding.hides_content)
        self.population = self._candidates.count()
        self._ids = self._candidates.first(self._settings.sample or 0)

    async def _add(self, part: Part) -> None:
        loaded = None if "://" in part.address else await self._loader.load(part.address)
        if loaded:
            self._hiding.hides(part, loaded.sha256)
        content = loaded.sha256 if loaded else digest(part.source)
        self._candidates.add(content, digest(part.question), part.id, part.id)

    async def _open(self, document: Part, opener: Opener) -> None:
        async with opener.fetched(document.address, None) as fetched:
            assert fetched
            pictures = opener.pictures(fetched, document.address, document.folder or "")
            async with aclosing(pictures):
                async for name, content, _ in pictures:
                    if isinstance(content, Loaded):
                        own = document.picture(name)
                        self._hiding.hides(own, content.sha256)
                        self._hiding.hides(document, content.sha256)
                        question = digest(document.question)
                        self._candidates.add(content.sha256, question, own.id, document.id)
