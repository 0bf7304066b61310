"""Fetch a document, and name and load each picture that is found in it."""

import hashlib
import posixpath
import tempfile
from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from itertools import count
from typing import NamedTuple

import anyio
from msgspec.structs import replace

from describe_batch.children import Children
from describe_batch.errors import ImageError, TransientError
from describe_batch.images.decode import Picture
from describe_batch.privacy.masking import Masking
from describe_batch.records import Failure, Gap, PageCopy
from describe_batch.settings import Settings
from describe_batch.sources.documents import worker
from describe_batch.sources.documents.found import OUT_OF_REACH, TINY, Found
from describe_batch.sources.fetch import too_large
from describe_batch.sources.load import Loaded, Loader, file_errors, regular_file
from describe_batch.storage.objects import is_object
from describe_batch.text import clean

_LARGEST_ON_DISK = 4 * 2**30
_AN_ICON = 32  # pixels
_A_SPACER = 8  # pixels
_LEAST_PATIENCE = 10  # seconds, for a document's next picture


class Fetched(NamedTuple):
    path: str
    sha256: str
    version: str | None


class Inner(NamedTuple):
    """A picture in a document."""

    name: str
    """It stays the same while the picture does, wherever in the document that moves."""
    content: Loaded | Failure | None
    """None for what is left out."""
    found: Found
    """All else that is known of it. Its link is a path within the input's folder."""


class Opener:
    def __init__(self, settings: Settings, wants_copies: bool = False) -> None:
        self._wants_copies = wants_copies
        self._settings, self._loader = settings, Loader(settings)
        self._parsers = Children()

    @asynccontextmanager
    async def fetched(self, address: str, version: str | None) -> AsyncIterator[Fetched | None]:
        """None if its server confirms that `version` is still current."""
        if "://" not in address:
            yield Fetched(address, await anyio.to_thread.run_sync(self._hashed, address), None)
        elif loaded := await self._loader.load(address, version):
            async with self.held(loaded) as fetched:
                yield fetched
        else:
            yield None

    @asynccontextmanager
    async def held(self, loaded: Loaded) -> AsyncIterator[Fetched]:
        with tempfile.TemporaryDirectory() as folder:
            await (path := anyio.Path(folder, "document")).write_bytes(loaded.data)
            yield Fetched(str(path), loaded.sha256, loaded.version)

    async def pictures(
        self, fetched: Fetched, address: str, folder: str
    ) -> AsyncGenerator[Inner, None]:
        """`folder` is the one that links may not leave. Without one, none is followed."""
        is_here, name = (
            fetched.path == address,
            address.partition("?")[0] if "://" in address else address,
        )
        pixels, counts = self._settings.max_megapixels * 1e6, Counter[str]()
        order = worker.Order(
            fetched.path,
            name,
            folder if is_here else None,
            is_object(folder),
            pixels,
            Masking.of(self._settings),
            self._wants_copies,
        )
        filling = defaultdict[int, list[tuple[str, str]]](list)
        async with aclosing(self._parsed(order)) as pictures:
            async for found in pictures:
                if found.link and not is_here:
                    link = _in_bucket(address, folder, found.link)
                    found = replace(found, link=link) if link else OUT_OF_REACH
                if found.copy:
                    member = found.within.rstrip("#").replace("#", "/")
                    yield Inner("", None, replace(found, copy=_filled(found.copy, member, filling)))
                    filling.clear()
                elif found.left_out:
                    yield Inner("", None, found)
                elif content := await self._content(found, folder):
                    own = content.sha256[:10] if isinstance(content, Loaded) else "picture"
                    counts[name := clean(found.within + (found.name or own))] += 1
                    name += f"~{counts[name]}" if counts[name] > 1 else ""
                    if found.gap is not None:
                        filling[found.gap].append((name, clean(found.name or own)))
                    yield Inner(name, content, replace(found, data=None))
                else:
                    yield Inner("", None, replace(TINY, link=found.link))

    async def _parsed(self, order: worker.Order) -> AsyncGenerator[Found, None]:
        patience = max(self._settings.attempt_seconds, _LEAST_PATIENCE)
        try:
            async with aclosing(
                self._parsers.call(worker.pictures, order, timeout=patience)
            ) as call:
                async for found in call:
                    yield found
        except TimeoutError:
            late = f"The document's parser found nothing for {patience:g} s."
            raise TransientError("timeout", late) from None

    async def aclose(self) -> None:
        await self._parsers.aclose()

    async def _content(self, found: Found, folder: str) -> Loaded | Failure | None:
        def unless_tiny(loaded: Loaded) -> Loaded | None:
            with suppress(ImageError):  # which its row will show
                facts = Picture(loaded.data, self._settings).facts
                sides = facts.width, facts.height
                return None if max(sides) <= _AN_ICON or min(sides) < _A_SPACER else loaded
            return loaded

        if found.failure:
            return found.failure
        try:
            is_linked = found.link and found.data is None
            loaded = await self._loader.load(f"{folder}/{found.link}") if is_linked else None
        except ImageError as error:
            return Failure.of(error)
        return await anyio.to_thread.run_sync(unless_tiny, loaded or Loaded.of(found.data or b""))

    def _hashed(self, path: str) -> str:
        limit = self._settings.max_file_mb
        limit = int(limit * 2**20) if limit else _LARGEST_ON_DISK
        with file_errors(path):
            if regular_file(path).st_size > limit:
                raise too_large(limit)
            with open(path, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()


def _filled(copy: PageCopy, member: str, pictures: dict[int, list[tuple[str, str]]]) -> PageCopy:
    """`pictures` has the name and path of those in each gap."""
    numbers = count()
    parts = [
        replace(part, pictures=pictures.get(next(numbers), [])) if isinstance(part, Gap) else part
        for part in copy.parts
    ]
    return replace(copy, member=clean(member), parts=parts)


def _in_bucket(address: str, folder: str, link: str) -> str | None:
    own = posixpath.dirname(address.removeprefix(f"{folder}/"))
    path = posixpath.normpath(link[1:] if link.startswith("/") else posixpath.join(own, link))
    return None if path.split("/")[0] in ("..", "") else path
