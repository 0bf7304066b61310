"""Have LibreOffice convert what nothing lighter can read: metafiles and old Office files."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import closing, suppress
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image

from describe_batch.errors import ImageError, TransientError
from describe_batch.sources.documents.found import LARGEST_MEMBER_BYTES, PastLimit

NEWER_FORMATS = {".doc": "docx", ".ppt": "pptx", ".pps": "pptx", ".xls": "xlsx", ".rtf": "docx"}

_METAFILES = {
    b"\x01\0\0\0": "emf",
    b"\xd7\xcd\xc6\x9a": "wmf",
    b"\x01\0\x09\0": "wmf",
    b"VCLM": "svm",
}
_SECONDS = 100
_DRAWN_SIDE = 1600  # pixels
_ON_A_MAC = "/Applications/LibreOffice.app/Contents/MacOS"
# It runs no macro, and follows no link to another file or to the network.
_SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
<prop oor:name="DisableActiveContent"><value>true</value></prop>
</item></oor:items>"""


def is_metafile(data: bytes) -> bool:
    return data[:4] in _METAFILES


@lru_cache(4)  # a letterhead stands on every page
def drawn(metafile: bytes) -> Image.Image:
    import pypdfium2

    pdf = converted(metafile, _METAFILES[metafile[:4]], "pdf", "A metafile (EMF, WMF or SVM)")
    with closing(pypdfium2.PdfDocument(pdf)) as document:
        page = document[0]
        lefts, bottoms, rights, tops = zip(
            *(own.get_bounds() for own in page.get_objects(max_depth=1)), strict=True
        )
        page.set_cropbox(min(lefts), min(bottoms), max(rights), max(tops))
        image: Image.Image = page.render(_DRAWN_SIDE / max(page.get_size())).to_pil().convert("RGB")
        return image


def converted(data: bytes, suffix: str, target: str, what: str) -> bytes:
    """`what` opens the message if it cannot be done."""
    if not (program := shutil.which("soffice") or shutil.which("soffice", path=_ON_A_MAC)):
        raise TransientError(
            "missing_extra",
            f"{what} needs LibreOffice. Install it, as with: apt-get install libreoffice",
        )
    with tempfile.TemporaryDirectory() as folder:
        (given := Path(folder, f"given.{suffix}")).write_bytes(data)
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        _run(
            [program, profile, "--headless", "--convert-to", target, "--outdir", folder, str(given)]
        )
        if not (result := given.with_suffix(f".{target}")).exists():
            raise ImageError(
                "corrupt_document",
                f"{what} could not be opened by LibreOffice. It may be damaged or encrypted.",
            )
        if result.stat().st_size > LARGEST_MEMBER_BYTES:
            raise PastLimit(f"converts to over {LARGEST_MEMBER_BYTES // 2**20} MiB")
        return result.read_bytes()


@cache
def _profile() -> tempfile.TemporaryDirectory[str]:
    """Making one takes LibreOffice longer than most conversions."""
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "user").mkdir()
    Path(folder.name, "user", "registrymodifications.xcu").write_text(_SETTINGS)
    return folder


def _run(command: list[str]) -> None:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # the command only starts the real program
            raise TransientError("timeout", f"LibreOffice took over {_SECONDS} s.") from None
