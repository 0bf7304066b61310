"""The one entry to the local reader."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from describe_batch.images.decode import Picture
from describe_batch.reader.lines import LineReader
from describe_batch.reader.networks import Networks
from describe_batch.reader.transcript import transcribe
from describe_batch.records import Transcript


class Reader:
    """Give each core a thread and an image of its own: that beats splitting one image's work."""

    def __init__(self, gpu: bool, cache_lines: int) -> None:
        cv2.setNumThreads(1)
        self._lines = LineReader(Networks(gpu), cache_lines)

    def read(self, picture: Picture, checkpoint: Callable[[], None]) -> Transcript:
        arrays = map(np.asarray, picture.pages())
        transcript = transcribe([self._lines.read(page, checkpoint) for page in arrays])
        if picture.is_animation:
            distinct = [
                text if text not in transcript.pages[:n] else ""
                for n, text in enumerate(transcript.pages)
            ]
            transcript = replace(transcript, pages=tuple(distinct))
        return replace(transcript, warnings=(*picture.warnings, *transcript.warnings))
