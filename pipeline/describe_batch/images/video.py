"""Decode MP4, MOV and WebM, with the FFmpeg that OpenCV ships."""

import io
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import cv2
from PIL import Image

from describe_batch.errors import ImageError
from describe_batch.images.frames import Sample
from describe_batch.records import ImageFacts

_LONGEST = 600  # seconds
_MOST_PIXELS = 4096 * 2304
_BETWEEN_SAMPLES = 0.09  # seconds
_HEADER = 256  # bytes
_SEGMENT = b"\x18\x53\x80\x67"
_UNKNOWN_SIZE = 2**56 - 1
_TOO_LONG = f"The recording is over {_LONGEST // 60} minutes long. Cut it into shorter ones."
_UNREADABLE = "The recording is damaged or incomplete, or has no picture in a codec that is known."


def facts_of(data: bytes, format: str) -> ImageFacts:
    if format == "WEBM" and _is_cut_short(data):
        raise ImageError("corrupt_image", _UNREADABLE)
    with _opened(data) as video:
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_COUNT
        width, height, frames = (max(round(video.get(name)), 1) for name in sides)
        rate = video.get(cv2.CAP_PROP_FPS)
    if width * height > _MOST_PIXELS:
        raise ImageError("too_large", f"The recording is {width} x {height}; the limit is 4K.")
    if rate > 0 and frames / rate > _LONGEST:
        raise ImageError("too_large", _TOO_LONG)
    return ImageFacts(width, height, format, frames, len(data))


def samples_of(data: bytes, facts: ImageFacts) -> Iterator[Sample]:
    """About ten a second; or all, where frames come only when something changes."""
    number, before, sampled = 0, 0.0, -_BETWEEN_SAMPLES
    with _opened(data) as video:
        rate = video.get(cv2.CAP_PROP_FPS)
        while video.grab():
            number, seconds = number + 1, video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if seconds > _LONGEST:
                raise ImageError("too_large", _TOO_LONG)
            is_steady, before = abs((seconds - before) * rate - 1) < 0.2, seconds
            if seconds - sampled >= _BETWEEN_SAMPLES or not is_steady or number == facts.pages:
                sampled = seconds
                yield Sample(number, seconds, cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY))
    # WebM only estimates its count, and an MP4's edit list may leave some frames out.
    if number < (1 if facts.format == "WEBM" else facts.pages / 2):
        raise ImageError("corrupt_image", _UNREADABLE)


def frames_at(data: bytes, numbers: Collection[int]) -> Iterator[tuple[int, Image.Image]]:
    with _opened(data) as video:
        for number in range(1, max(numbers) + 1):
            if video.grab() and number in numbers:
                yield number, Image.fromarray(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB))


def _is_cut_short(webm: bytes) -> bool:
    """Its segment states its size, unless it was written as a stream. FFmpeg only logs this."""
    size = webm[:_HEADER].partition(_SEGMENT)[2][:8]
    return size[:1] == b"\x01" and len(webm) < int.from_bytes(size[1:]) < _UNKNOWN_SIZE


@contextmanager
def _opened(data: bytes) -> Iterator[cv2.VideoCapture]:
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # or it prints of every damaged frame
    stream = io.BytesIO(data)
    video = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not video.isOpened():
            raise ImageError("corrupt_image", _UNREADABLE)
        yield video
    finally:
        video.release()
