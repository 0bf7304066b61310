"""Work on images in this process, within fixed bounds on memory and cores."""

import os
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import TypeVar

import anyio

from describe_batch.answering.image import Identity
from describe_batch.cores import usable_cores
from describe_batch.document.model import Cover, Notice, Reading
from describe_batch.images.colour import is_blank
from describe_batch.images.decode import Picture
from describe_batch.images.upload import (
    Tile,
    UploadLimits,
    as_it_is,
    halved,
    pages_left_out,
    tiles_of,
)
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import SECRET_FOUND
from describe_batch.protocol import EncodedImage, Reply, Request
from describe_batch.providers.caption import Captioner, Captions
from describe_batch.providers.choice import Remote
from describe_batch.records import ImageFacts
from describe_batch.runs.runners.readers import Readers
from describe_batch.runs.runners.reading import Read, read
from describe_batch.settings import Settings
from describe_batch.sources.load import Loaded, Loader
from describe_batch.waiting import Capacity

_T = TypeVar("_T")
_HELD_BYTES = 256 * 2**20
_DECODED_PIXELS = 128_000_000
_UNKNOWN_SIZE = 2 * 2**20
_caption_lock = threading.Lock()


class LocalRunner:
    def __init__(
        self, settings: Settings, cores: int | None = None, readers: Readers | None = None
    ) -> None:
        """Without `readers`, all reading is done on threads of this process."""
        self.settings, self._readers = settings, readers
        self.cores = cores or min(usable_cores(), settings.concurrency or 1024)
        self._loader = Loader(settings)
        self.held_bytes = Capacity(_HELD_BYTES)
        self._pixels = Capacity(_DECODED_PIXELS)
        self._threads = anyio.CapacityLimiter(self.cores)

    @asynccontextmanager
    async def open(
        self, address: str | Loaded, version: str | None
    ) -> AsyncIterator["LocalImage | None"]:
        expected = _UNKNOWN_SIZE
        with suppress(OSError, ValueError):
            expected = os.path.getsize(address) if isinstance(address, str) else len(address.data)
        async with self.held_bytes.held(expected):
            loaded = await self._loader.load(address, version)
            image = LocalImage(loaded, self) if loaded else None
            try:
                if image:
                    image.count_bytes(max(image.size - expected, 0))
                yield image
            finally:
                if image:
                    image.release()

    async def read(self, picture: Picture) -> Read:
        async with self._pixels.held(picture.facts.width * picture.facts.height), self._threads:
            if self._readers:
                return await self._readers.read(picture)
            checkpoint = anyio.from_thread.check_cancelled
            return await anyio.to_thread.run_sync(read, picture, self.settings, checkpoint)

    async def decoding(self, picture: Picture, work: Callable[[], _T]) -> _T:
        async with self._pixels.held(picture.facts.width * picture.facts.height):
            return await anyio.to_thread.run_sync(work, limiter=self._threads)


class LocalImage:
    def __init__(self, loaded: Loaded, runner: LocalRunner) -> None:
        self.identity = Identity(loaded.sha256, loaded.fingerprint, loaded.version)
        self.size = len(loaded.data)
        self._data, self._runner = loaded.data, runner
        self._tiles: dict[UploadLimits, list[tuple[Tile, EncodedImage]]] = {}
        self._reading: Reading | None = None
        self._pixel_hash = ""
        self._counted_bytes = 0

    @cached_property
    def picture(self) -> Picture:
        """Await `facts` first, which opens it off the event loop."""
        return Picture(self._data, self._runner.settings)

    async def facts(self) -> ImageFacts:
        if "picture" not in vars(self):
            # Not the property itself, whose lock is shared by all instances before Python 3.12.
            self.picture = await anyio.to_thread.run_sync(
                Picture, self._data, self._runner.settings
            )
        return self.picture.facts

    async def read(self) -> Reading:
        await self.facts()
        if not self._reading:
            self._reading, self.picture.covers, self._pixel_hash = await self._runner.read(
                self.picture
            )
        return self._reading

    async def pixel_hash(self) -> str:
        await self.facts()
        self._pixel_hash = self._pixel_hash or await self._runner.decoding(
            self.picture, self.picture.pixel_hash
        )
        return self._pixel_hash

    async def covered(self) -> list[Cover] | None:
        settings = self._runner.settings
        if not Masking.of(settings) or settings.dry_run:
            return None
        await self.read()
        return list(self.picture.covers)

    async def caption(self, captions: Captions) -> Reply | None:
        def look() -> Reply | None:
            page = self.picture.first_page()
            with _caption_lock:
                return None if is_blank(page) else _captioner(*captions).caption(page)

        await self.facts()
        await self.covered()
        return await self._runner.decoding(self.picture, look)

    async def tiles(self, limits: UploadLimits) -> tuple[list[Tile], list[Notice]]:
        tiles = [tile for tile, _ in await self.encoded(limits)]
        warnings = [*self.picture.warnings, *pages_left_out(self.picture, tiles, limits)]
        if self._reading and self.picture.covers:  # a model's answer cannot tell of them
            warnings = [*warnings, *(w for w in self._reading.warnings if w.code == SECRET_FOUND)]
        return tiles, warnings

    async def encoded(self, limits: UploadLimits) -> list[tuple[Tile, EncodedImage]]:
        if limits not in self._tiles:
            await self.facts()
            await self.covered()
            vetted = partial(as_it_is, self.picture, limits)
            if unchanged := await self._runner.decoding(self.picture, vetted):
                self._tiles[limits] = [unchanged]
                self.count_bytes(len(unchanged[1].data))
            else:
                made = await self._runner.decoding(
                    self.picture, lambda: tiles_of(self.picture, limits)
                )
                self._tiles[limits] = made
                self.count_bytes(sum(len(image.data) for _, image in made))
        return self._tiles[limits]

    async def images(
        self, limits: UploadLimits, tiles: Sequence[int], halvings: int
    ) -> tuple[EncodedImage, ...]:
        encoded = await self.encoded(limits)
        return await _halved([encoded[number][1] for number in tiles], halvings)

    async def send(
        self,
        remote: Remote,
        request: Request,
        limits: UploadLimits,
        tiles: Sequence[int],
        halvings: int,
    ) -> Reply:
        return await send_images(remote, await self.images(limits, tiles, 0), request, halvings)

    def count_bytes(self, more: int) -> None:
        self._counted_bytes += more
        self._runner.held_bytes.add(more)

    def release(self) -> None:
        self.count_bytes(-self._counted_bytes)


_captioner = lru_cache(maxsize=1)(Captioner)


async def send_images(
    remote: Remote, images: Sequence[EncodedImage], request: Request, halvings: int
) -> Reply:
    return await remote.backend.ask(replace(request, images=await _halved(images, halvings)))


async def _halved(images: Sequence[EncodedImage], times: int) -> tuple[EncodedImage, ...]:
    if not times:
        return tuple(images)
    return tuple([await anyio.to_thread.run_sync(halved, image, times) for image in images])
