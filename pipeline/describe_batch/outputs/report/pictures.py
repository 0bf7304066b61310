"""The report's own copies of the pictures, with their secrets painted out."""

import hashlib
import io
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anyio
from PIL import Image

from describe_batch.cores import usable_cores
from describe_batch.document.model import Cover
from describe_batch.errors import ImageError
from describe_batch.images.decode import Picture
from describe_batch.images.guard import cropped
from describe_batch.outputs.drafts import replacing
from describe_batch.settings import Settings
from describe_batch.sources.documents.opening import Opener
from describe_batch.sources.folders import local_fingerprint
from describe_batch.sources.load import Loaded
from describe_batch.storage import objects
from describe_batch.synchronous import result_of
from describe_batch.text import digest

_THUMBNAIL = (560, 560)
_LONGEST_SIDE = 32_000
_BROWSERS_SHOW = {"PNG", "JPEG", "WEBP", "GIF", "BMP"}
_writing = threading.Lock()


@dataclass
class Wanted:
    """A row's picture. `fields` gets `picture`, `pages` and `original`, or `missing`."""

    fields: dict[str, Any]
    sha256: str
    place: Path | str
    """Of the file, or of the document that holds it."""
    fingerprint: str | None
    covers: list[Cover]
    link_folder: str | None = None
    """Set for a picture in a document: the folder that its links may not leave, from its own."""
    stem: str = field(init=False)

    def __post_init__(self) -> None:
        self.stem = self.sha256[:24] + (digest(self.covers)[:6] if self.covers else "")


class Pictures:
    def __init__(self, folder: Path, copies_all: bool) -> None:
        """Unless `copies_all`, an original that a browser can show is only linked to."""
        self._folder, self._copies_all, self._used = folder, copies_all, set[str]()
        self._pages: dict[str, list[int]] = {}
        for name in "thumbnails", "pages":
            (folder / name).mkdir(parents=True, exist_ok=True)
        for file in (folder / "pages").glob("*-*.jpg"):
            stem, _, number = file.stem.partition("-")
            self._pages.setdefault(stem, []).append(int(number))

    def provide(self, wanted: list[Wanted]) -> None:
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(self._of_file, (w for w in wanted if w.link_folder is None)))
        if inner := [w for w in wanted if w.link_folder is not None]:
            result_of(lambda: self._of_documents(inner))

    def drop_the_rest(self) -> None:
        for name in "thumbnails", "pages":
            for file in (self._folder / name).glob("*.jpg"):
                if file.stem.partition("-")[0] not in self._used:
                    file.unlink()

    def _of_file(self, wanted: Wanted) -> None:
        if self._is_current(wanted):
            return self._show(wanted)
        try:
            place = wanted.place
            data = place.read_bytes() if isinstance(place, Path) else objects.read(place)[0]
        except OSError:
            return wanted.fields.update(missing="gone")
        if hashlib.sha256(data).hexdigest() != wanted.sha256:
            return wanted.fields.update(missing="replaced")
        return self._write(wanted, data)

    async def _of_documents(self, inner: list[Wanted]) -> None:
        async with aclosing(Opener(Settings())) as opener:
            for place, own in groupby(inner, key=lambda wanted: wanted.place):
                await self._of_document(opener, str(place), own)

    async def _of_document(self, opener: Opener, address: str, own: Iterable[Wanted]) -> None:
        left, missing = dict[str, list[Wanted]](), "replaced"
        for wanted in own:
            if self._is_current(wanted):
                self._show(wanted)
            else:
                left.setdefault(wanted.sha256, []).append(wanted)
                links = wanted.link_folder or "."
        if not left:
            return
        folder = os.path.normpath(os.path.join(os.path.dirname(address), links))
        folder = "/".join(address.split("/")[:3]) if "://" in address else folder
        try:
            async with opener.fetched(address, None) as fetched:
                assert fetched
                async with aclosing(opener.pictures(fetched, address, folder)) as pictures:
                    async for picture in pictures:
                        if isinstance(content := picture.content, Loaded):
                            for wanted in left.pop(content.sha256, ()):
                                await anyio.to_thread.run_sync(self._write, wanted, content.data)
        except ImageError:
            missing = "gone"
        for wanted in (wanted for rest in left.values() for wanted in rest):
            wanted.fields["missing"] = missing

    def _is_current(self, wanted: Wanted) -> bool:
        is_local = isinstance(wanted.place, Path) and wanted.fingerprint
        is_same = is_local and wanted.fingerprint == local_fingerprint(str(wanted.place))
        return bool(is_same) and self._thumbnail(wanted).exists()

    def _write(self, wanted: Wanted, data: bytes) -> None:
        with suppress(ImageError):
            if not self._thumbnail(wanted).exists():
                picture = Picture(data, Settings())
                picture.covers = wanted.covers
                self._copy(wanted, picture)
            self._show(wanted)

    def _copy(self, wanted: Wanted, picture: Picture) -> None:
        is_plain = picture.facts.format in _BROWSERS_SHOW and picture.facts.pages == 1
        is_linked = is_plain and _may_link(wanted) and not self._copies_all
        numbers, thumbnail = [], None
        for number, page in picture.pages():
            if not thumbnail:
                thumbnail = cropped(page, (0, 0, page.width, min(page.height, 2 * page.width)))
                thumbnail.thumbnail(_THUMBNAIL)
            if not is_linked:
                page.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
                _save(page, self._folder / "pages" / f"{wanted.stem}-{number}.jpg", 88)
                numbers.append(number)
        self._pages[wanted.stem] = numbers
        if thumbnail:  # it comes last, since it stands for them all
            _save(thumbnail, self._thumbnail(wanted), 78)

    def _show(self, wanted: Wanted) -> None:
        self._used.add(wanted.stem)
        wanted.fields["picture"] = wanted.stem
        wanted.fields["pages"] = sorted(self._pages.get(wanted.stem, ()))
        if _may_link(wanted):
            path = Path(os.path.relpath(wanted.place, self._folder))
            wanted.fields["original"] = quote(os.fsencode(path.as_posix()))

    def _thumbnail(self, wanted: Wanted) -> Path:
        return self._folder / "thumbnails" / f"{wanted.stem}.jpg"


def _may_link(wanted: Wanted) -> bool:
    return isinstance(wanted.place, Path) and wanted.link_folder is None and not wanted.covers


def _save(image: Image.Image, path: Path, quality: int) -> None:
    image.info, data = {}, io.BytesIO()
    image.save(data, "JPEG", quality=quality, subsampling=0)
    # Two questions about one image are two rows, which two threads may be writing at once.
    with _writing, replacing(path) as file:
        file.write(data.getvalue())
