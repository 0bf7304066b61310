"""The seam between deciding, which the driver does, and touching pixels, which a runner does."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from describe_batch.document.model import Cover, Notice, Reading
from describe_batch.images.upload import Tile, UploadLimits
from describe_batch.protocol import EncodedImage, Reply, Request
from describe_batch.providers.caption import Captions
from describe_batch.providers.choice import Remote
from describe_batch.records import ImageFacts
from describe_batch.sources.load import Loaded


class Identity(NamedTuple):
    sha256: str
    fingerprint: str | None
    version: str | None


class HeldImage(Protocol):
    """An image's bytes, wherever the runner keeps them."""

    @property
    def identity(self) -> Identity: ...

    async def facts(self) -> ImageFacts: ...

    async def read(self) -> Reading: ...

    async def pixel_hash(self) -> str:
        """Of its pixels as they are read, before any is painted out. It is free after `read`."""

    async def covered(self) -> list[Cover] | None:
        """Find the secrets and paint them out from now on. None unless they are to be masked."""

    async def caption(self, captions: Captions) -> Reply | None:
        """None for a blank image."""

    async def tiles(self, limits: UploadLimits) -> tuple[list[Tile], list[Notice]]:
        """What will be sent, and warnings about what will not."""

    async def images(
        self, limits: UploadLimits, tiles: Sequence[int], halvings: int
    ) -> tuple[EncodedImage, ...]:
        """As `send` would send them."""

    async def send(
        self,
        remote: Remote,
        request: Request,
        limits: UploadLimits,
        tiles: Sequence[int],
        halvings: int,
    ) -> Reply:
        """One attempt, with these tiles, whose encoded size is halved so many times."""


class Runner(Protocol):
    @property
    def cores(self) -> int: ...

    def open(
        self, address: str | Loaded, version: str | None
    ) -> AbstractAsyncContextManager[HeldImage | None]:
        """None if the image's server confirms that `version` is still current."""
