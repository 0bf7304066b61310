"""Read an image that a tool was given: a file, a URL, a data URL or base64."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import url2pathname

from describe_batch.errors import ImageError
from describe_batch.settings import ToolSettings
from describe_batch.sources.fetch import too_large
from describe_batch.sources.load import Loaded, Loader
from describe_batch.text import printable
from describe_batch.urls import is_url, url_source

Source = str | bytes | os.PathLike[str]

# How the supported formats begin in base64. That of a JPEG, "/9j/", also begins a path.
_BASE64_IMAGE = re.compile(r"(iVBOR|/9j/|R0lGO|UklGR|Qk|SUkq|TU0A|AAAA|PHN2|PD94)[\w+/\s=-]{24,}")
_SECRET_NAME = re.compile(
    r"\.env(\..*)?|\.ssh|\.aws|\.gnupg|\.git|id_(rsa|dsa|ecdsa|ed25519)|known_hosts|authorized_keys"
    r"|\.?(npmrc|netrc)|pip\.conf|(config|credentials)\.json|secrets\.ya?ml|\.(bashrc|zshrc|profile|bash_history)"
)


@dataclass(frozen=True)
class Given:
    type: str
    ref: str | None
    """A name for it that is safe to show."""
    value: str | bytes

    async def load(self, settings: ToolSettings) -> Loaded:
        if self.type in ("url", "file"):
            address = (
                str(self.value) if self.type == "url" else permitted(str(self.value), settings)
            )
            loaded = await Loader(settings).load(address)
            assert loaded, "only a request with a version can come back empty"
            return loaded
        data = self.value if isinstance(self.value, bytes) else _decoded(self.value)
        if len(data) > (limit := int(settings.largest_file_mb * 2**20)):
            raise too_large(limit)
        return Loaded.of(data)


def recognised(source: Source) -> Given:
    if isinstance(source, bytes):
        return Given("base64", None, source)
    text = os.fspath(source).strip()
    if text[:5].lower() == "data:":
        return Given("data_url", None, text)
    if is_url(text):
        return Given("url", url_source(text).partition("://")[2], text)
    if isinstance(source, str) and _BASE64_IMAGE.fullmatch(text) and not os.path.exists(text):
        return Given("base64", None, text)
    path = url2pathname(urlsplit(text).path) if text.startswith("file://") else text
    return Given("file", printable(os.path.basename(path))[:255], path)


def _decoded(text: str) -> bytes:
    if text[:5].lower() == "data:":
        header, _, text = text.partition(",")
        if not header.lower().endswith(";base64"):
            return unquote_to_bytes(text)
    compact = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(compact + "=" * (-len(compact) % 4), altchars="-_", validate=True)
    except ValueError:
        raise ImageError("invalid_input", "The image is not valid base64.") from None


def permitted(path: str, settings: ToolSettings) -> str:
    """The path with its links resolved, so that what is checked is what is opened."""
    if not path or "\0" in path or "://" in path:
        raise ImageError("invalid_input", "Give a file, an http(s) URL, a data URL or base64.")
    real = Path(os.path.realpath(os.path.expanduser(path)))
    if settings.allowed_paths is not None:
        roots = (os.path.realpath(os.path.expanduser(root)) for root in settings.allowed_paths)
        if not any(map(real.is_relative_to, roots)):
            raise ImageError(
                "path_refused",
                "The file is outside the folders that VISION_ALLOWED_PATHS "
                "and VISION_ALLOW_LOCAL_FILES permit.",
            )
        if any(map(_SECRET_NAME.fullmatch, real.parts)):
            raise ImageError(
                "path_refused", "The file's name or folder suggests that it holds secrets."
            )
    return str(real)
