"""Read one picture on this machine."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from describe_batch.document.doubts import DOUBTFUL_TEXT, doubt_warnings
from describe_batch.document.model import Cover, Reading
from describe_batch.document.timeline import as_timeline
from describe_batch.images.decode import Picture
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import covers_of, guarded
from describe_batch.settings import Settings

if TYPE_CHECKING:
    from describe_batch.reader.reader import Reader

_models_lock = threading.Lock()


class Read(NamedTuple):
    reading: Reading
    covers: Sequence[Cover]
    """The places of its secrets, if they are masked."""
    pixel_hash: str


def read(picture: Picture, settings: Settings, checkpoint: Callable[[], None]) -> Read:
    with _models_lock:
        reader = _reader(settings.gpu, settings.line_cache)
    reading = reader.read(picture, settings.ocr_languages or (), checkpoint)
    masking = Masking.of(settings)
    covers = covers_of(reading.pages, masking) if masking else ()
    reading = guarded(reading, masking)
    if picture.is_animation:
        pages = as_timeline(reading.pages, picture.times)
        others = (warning for warning in reading.warnings if warning.code != DOUBTFUL_TEXT)
        reading = replace(reading, pages=pages, warnings=(*others, *doubt_warnings(pages)))
    return Read(reading, covers, picture.pixel_hash())


@lru_cache(maxsize=1)
def _reader(gpu: bool, cache_lines: int) -> "Reader":
    # A run with nothing to read never pays for this.
    from describe_batch.reader.networks import Networks
    from describe_batch.reader.reader import Reader

    return Reader(Networks(gpu), cache_lines)


def read_bytes(data: bytes, settings: Settings) -> Iterator[Read]:
    """As a child process is called."""
    yield read(Picture(data, settings), settings, lambda: None)
