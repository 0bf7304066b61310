"""An image that is not at hand, as its batch's replies are judged."""

from collections.abc import Sequence

from describe_batch.answering.image import Identity
from describe_batch.document.model import Cover, Notice, Reading
from describe_batch.errors import Postponed
from describe_batch.images.upload import Tile, UploadLimits
from describe_batch.protocol import EncodedImage, Reply, Request
from describe_batch.providers.caption import Captions
from describe_batch.providers.choice import Remote
from describe_batch.records import LOCAL, Answer, ImageFacts


class AbsentImage:
    """Whatever needs its pixels is postponed until the run comes to the image itself."""

    def __init__(self, sha256: str, facts: ImageFacts | None, transcription: Answer | None) -> None:
        self.identity = Identity(sha256, None, None)
        self._facts, self._transcription = facts, transcription

    async def facts(self) -> ImageFacts:
        if not self._facts:
            raise Postponed
        return self._facts

    async def read(self) -> Reading:
        read = self._transcription
        if not read or read.pages is None or read.backend != LOCAL:
            raise Postponed
        return Reading(read.pages, read.warnings, bool(read.failure), read.sights)

    async def pixel_hash(self) -> str:
        raise Postponed

    async def covered(self) -> list[Cover] | None:
        return None

    async def caption(self, captions: Captions) -> Reply | None:
        raise Postponed

    async def tiles(self, limits: UploadLimits) -> tuple[list[Tile], list[Notice]]:
        raise Postponed

    async def images(
        self, limits: UploadLimits, tiles: Sequence[int], halvings: int
    ) -> tuple[EncodedImage, ...]:
        raise Postponed

    async def send(
        self,
        remote: Remote,
        request: Request,
        limits: UploadLimits,
        tiles: Sequence[int],
        halvings: int,
    ) -> Reply:
        raise Postponed
