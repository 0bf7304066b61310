"""Choose fonts, and set a run of text as a mask with its label."""

import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from itertools import groupby
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from describe_batch.reader.recognition.signs import CJK, FOREIGN
from training.gather import MATERIAL
from training.texts import is_known, material

# These stand in for the fonts of Windows, macOS, Android and Linux, which most screens use.
_COMMON = set(
    """
    roboto open-sans noto-sans inter source-sans-3 ubuntu lato libre-franklin gelasio tahoma
    LiberationSans LiberationSerif DejaVuSans NimbusSans DejaVuSansMono LiberationMono
""".split()
)
_FOREIGN_WORD = re.compile(r"\S*([\u0400-\u052fΉήοΟΗ]|[\u0370-\u03ff]{2})\S*")


class Face(NamedTuple):
    family: str
    style: str
    size: float
    is_mono: bool = False
    tracking: float = 0
    word_space: float = 1
    is_aliased: bool = False


class Run(NamedTuple):
    mask: Image.Image
    """Its baseline is `ASCENT` sizes down, and the pen starts `PAD` sizes in."""
    advance: float


class _Glyph(NamedTuple):
    mask: Image.Image
    left: int
    top: int
    advance: float


ASCENT, DESCENT, PAD = 1.2, 0.45, 0.3


@cache
def _files() -> dict[tuple[str, str], list[tuple[str, frozenset[str]]]]:
    files = defaultdict(list)
    for font in sorted(material()["fonts"], key=lambda font: "e" not in font["covers"]):
        files[font["family"], font["style"]].append((font["file"], frozenset(font["covers"])))
    return dict(files)


@cache
def families(group: str) -> list[str]:
    names = sorted({font["family"] for font in material()["fonts"] if font["group"] == group})
    return names + [name for name in names if name in _COMMON] * 4


@lru_cache(1500)
def font(file: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(MATERIAL / "fonts" / file, size, layout_engine=ImageFont.Layout.BASIC)


def _own(face: Face) -> list[tuple[str, frozenset[str]]]:
    return _files().get((face.family, face.style)) or _files()[face.family, "regular"]


@lru_cache(50_000)
def _file_for(family: str, style: str, character: str) -> str | None:
    fallbacks = (Face(name, style, 0) for name in (family, "noto-sans", "DejaVuSans"))
    return next((f for face in fallbacks for f, covers in _own(face) if character in covers), None)


def cap_height(face: Face) -> float:
    return _cap_share(_file_for(face.family, face.style, "H")) * face.size


@cache
def _cap_share(file: str) -> float:
    return -font(file, 200).getbbox("H", anchor="ls")[1] / 200


def label_of(text: str) -> str:
    return _FOREIGN_WORD.sub(FOREIGN, text).replace("ﬁ", "fi").replace("ﬂ", "fl")


def settable(text: str, face: Face) -> str:
    text = "".join(
        c for c in text if (is_known(c) or "\u0370" < c < "\u0530") and _file_for(*face[:2], c)
    )
    has_ligatures = not face.is_mono and face.size % 2 and "ﬁ" in _own(face)[0][1]
    return text.replace("fi", "ﬁ").replace("fl", "ﬂ") if has_ligatures else text


@lru_cache(60_000)
def _glyph(file: str, size: float, character: str, is_aliased: bool) -> _Glyph:
    """Pillow would load each glyph anew, several times a call."""
    loaded, mode = font(file, size), "1" if is_aliased else "L"
    left, top, right, bottom = map(round, loaded.getbbox(character, mode, anchor="ls"))
    pen = ImageDraw.Draw(mask := Image.new("L", (right - left + 1, bottom - top + 1)))
    pen.fontmode = mode
    pen.text((-left, -top), character, 255, loaded, anchor="ls")
    return _Glyph(mask, left, top, loaded.getlength(character, mode))


def _glyphs(text: str, face: Face) -> list[_Glyph]:
    return [_glyph(_file_for(*face[:2], c), face.size, c, face.is_aliased) for c in text]


def _step(character: str, advance: float, face: Face) -> float:
    return advance * (face.word_space if character == " " else 1) + face.tracking * face.size


def fitted(text: str, face: Face, room: float) -> str:
    """As many whole words as fit, or else as many characters."""
    for count, character in enumerate(text):
        room -= _step(character, _glyphs(character, face)[0].advance, face)
        if room < 0:
            return text[:count].rpartition(" ")[0].rstrip() or text[:count].rstrip()
    return text


def width_of(text: str, face: Face) -> float:
    return sum(
        _step(c, glyph.advance, face) for c, glyph in zip(text, _glyphs(text, face), strict=True)
    )


def set_run(text: str, face: Face) -> Run:
    advance, pad = width_of(text, face), round(PAD * face.size)
    size = max(round(advance), 0) + 2 * pad + 2, round((ASCENT + DESCENT) * face.size) + 1
    mask, baseline = Image.new("L", size), round(ASCENT * face.size)
    x: float = pad
    for character, (glyph, left, top, step) in zip(text, _glyphs(text, face), strict=True):
        mask.paste(255, (round(x) + left, baseline + top), glyph)
        x += _step(character, step, face)
    return Run(mask, advance)


@cache
def _letters_of(family: str, style: str) -> dict[str, list[str]]:
    """By the positional form that an Arabic letter has, and under "" for any other."""
    covers = sorted(c for _, covered in _own(Face(family, style, 0)) for c in covered)
    letters = [c for c in covers if c > "\u0530" and unicodedata.category(c) in ("Lo", "Ll")]
    forms = [c for c in letters if "\ufe80" < c < "\ufef5"]
    by_form = sorted(forms, key=lambda c: unicodedata.decomposition(c)[:6])
    grouped = groupby(by_form, key=lambda c: unicodedata.decomposition(c)[1:6])
    return {form: list(found) for form, found in grouped} | {"": letters}


def foreign_word(dice: Random, face: Face) -> tuple[str, str]:
    """Random letters of the face's own script, and their label."""
    letters, count = _letters_of(face.family, face.style), dice.randint(2, 6)
    if "media" in letters:
        forms = ["final", *["media"] * (count - 2), "initi", "isola"][: count + dice.randrange(2)]
        return "".join(dice.choice(letters[form]) for form in forms), FOREIGN
    if face.family.endswith(("-sc", "-jp")):
        pool = [c for c in letters[""] if "\u3040" < c < "\ua000"]
        return "".join(dice.choices(pool, k=count)), CJK * count
    pool = [c for c in letters[""] if c >= "\uac00" or not face.family.endswith("-kr")]
    return "".join(dice.choices(pool, k=count)), FOREIGN
