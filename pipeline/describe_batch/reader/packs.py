"""Which of Tesseract's language packs --ocr-languages needs, and whether they are there."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache

from describe_batch.errors import SetupError

_TABLE = """
am amh, ar ara, az aze, be bel, bg bul, bn ben, cs ces, cy cym, el ell, et est, fa fas, gu guj,
he heb, hi hin, hr hrv, hu hun, hy hye, is isl, ka kat, kk kaz, km khm, kn kan, ko kor, lo lao,
lt lit, lv lav, mk mkd, ml mal, mn mon, mr mar, mt mlt, my mya, ne nep, pa pan, pl pol, ro ron,
ru rus, si sin, sk slk, sl slv, sr srp, ta tam, te tel, th tha, tr tur, uk ukr, ur urd, vi vie
"""
_PACKS = dict(entry.split() for entry in _TABLE.split(","))
_ALWAYS_READ = {
    "af", "ca", "da", "de", "en", "es", "eu", "fi", "fr", "ga", "gl", "id", "it", "ja", "ms", "nb",
    "nl", "no", "pt", "sq", "sv", "sw", "tl", "zh",
}  # fmt: skip
_ONE_PIXEL = b"P5 1 1 255 \xff"


def packs_for(codes: Sequence[str]) -> tuple[str, ...]:
    """Sorted, since they are part of a job's key. Nothing, if the default reader has them all."""
    wanted = {code.strip().lower().replace("_", "-").partition("-")[0] for code in codes} - {""}
    if unknown := sorted(wanted - _ALWAYS_READ - _PACKS.keys()):
        raise SetupError(
            f"--ocr-languages does not know {unknown[0]!r}. It takes these ISO 639-1 codes: "
            f"{', '.join(_PACKS)}."
        )
    return tuple(sorted(_PACKS[code] for code in wanted - _ALWAYS_READ))


@cache
def check_installed(packs: tuple[str, ...]) -> None:
    installed: list[str] = []
    if packs and (program := shutil.which("tesseract")):
        listing = subprocess.run([program, "--list-langs"], capture_output=True, text=True)
        installed = listing.stdout.split()
    if missing := [pack for pack in packs if pack not in installed]:
        # Debian's packs only recommend the program, so slim images do not get it with them.
        packages = ["tesseract-ocr", *(f"tesseract-ocr-{pack}" for pack in missing)]
        raise SetupError(
            f"--ocr-languages needs Tesseract with its models for {', '.join(missing)}. Run: "
            f"apt-get install {' '.join(packages)} (on macOS: brew install tesseract-lang)"
        )
    if packs and (damaged := _not_loading(packs)):
        packages = [f"tesseract-ocr-{pack}" for pack in damaged]
        raise SetupError(
            f"Tesseract cannot load its model for {', '.join(damaged)}. Replace the file, or run: "
            f"apt-get install --reinstall {' '.join(packages)}"
        )


def _not_loading(packs: tuple[str, ...]) -> list[str]:
    """Tesseract lists any file by its name, and ends well as long as one of the packs loads."""
    command = ["tesseract", "-", "-", "-l", "+".join(packs)]
    said = subprocess.run(command, input=_ONE_PIXEL, capture_output=True).stderr
    return [pack for pack in packs if f"Failed loading language '{pack}'".encode() in said]
