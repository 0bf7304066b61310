"""Read one text: with our own recogniser, and with a second opinion where that is in doubt."""

import hashlib
import threading
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from cachetools import LRUCache
from cv2.typing import MatLike

from describe_batch.reader.networks import Networks
from describe_batch.reader.recognition import judge, lexicon, spelling
from describe_batch.reader.recognition.columns import read_upright
from describe_batch.reader.recognition.ctc import Letter, Letters, spelt
from describe_batch.reader.recognition.leaders import without_leaders
from describe_batch.reader.recognition.own import MARGIN, OwnReading, OwnRecogniser
from describe_batch.reader.recognition.ppocr import CLOSE_LOOK, GLANCE, PPOCR
from describe_batch.reader.recognition.signs import CJK, FOREIGN, UPSIDE_DOWN
from describe_batch.reader.recognition.underscores import with_underscores
from describe_batch.reader.recognition.words import Word, words_of
from describe_batch.reader.shapes import TextBox

# How sure our recogniser must be to settle a word alone:
_OF_ENGLISH = 0.7
_OF_A_NUMBER = 0.96
_OF_ANY_OTHER = 0.995
# In cap heights:
_WIDEST_ICON = 3
_LONGEST_STRETCH = 60  # attention costs the square of the length
_AROUND = 1.5

_UNCHECKED = 0.2  # times the doubt that our recogniser has of a word that it settles alone
_MAYBE_OVERTURNED = 0.05
_PLAINLY_OVERTURNED = 0.8
_MORE_LEGIBLE = 2  # times
_SURE_OF_A_LETTER = 0.9
_DOWNWARDS = 90  # degrees
_PLAINLY_CJK = 0.85
_TELLS_ITS_CASE = 3  # letters; a shorter word is shown with its neighbours


class Line(NamedTuple):
    words: list[Word]
    is_overturned: bool
    """Whether it reads from its box's end to the start."""
    certainty: float
    """The mean over its letters, of the recogniser that reads them best."""


class _Stretch(NamedTuple):
    letters: Letters
    start: float
    stop: float
    is_settled: bool


class Recogniser:
    def __init__(self, networks: Networks, cache_lines: int) -> None:
        self._own = OwnRecogniser(networks.recogniser)
        self._western = PPOCR(lambda: networks.ppocr_western)
        self._with_cjk = PPOCR(lambda: networks.ppocr_recogniser)
        # A reading depends on its key alone, so the order of a batch cannot change it.
        self._cache: LRUCache[tuple[object, ...], Line] = LRUCache(max(cache_lines, 1))
        self._lock = threading.Lock()

    def read(self, page: MatLike, box: TextBox, is_photo: bool) -> Line:
        rows, columns = box.box.grown(_AROUND * box.cap, _AROUND * box.cap).pixels
        near, box = page[rows, columns], box._replace(x=box.x - columns.start, y=box.y - rows.start)
        if not near.size:
            return Line([], False, 0)
        box = TextBox(*(round(value * 8) / 8 for value in box))
        key = hashlib.sha1(near.tobytes()).digest(), near.shape, box, is_photo
        with self._lock:
            line = self._cache.get(key)
        line = line or self._line(near, box, is_photo)
        with self._lock:
            self._cache[key] = line
        return line

    def _line(self, page: MatLike, box: TextBox, is_photo: bool) -> Line:
        own, is_overturned = self._read_its_way(page, box)
        box = box.turned_over if is_overturned else box
        letters = own.lattice.best()
        settled: Letters = []
        for stretch in _stretches(
            letters, box, is_photo, own.is_struck(-box.length / 2, box.length / 2)
        ):
            found = stretch.letters
            if stretch.is_settled:
                found = [c._replace(certainty=1 - _UNCHECKED * (1 - c.certainty)) for c in found]
            else:
                found = self._checked(page, box, own, stretch, is_photo)
            settled += [Letter(" ", 1, stretch.start), *found]
        words = words_of(
            with_underscores(without_leaders(settled[1:], page, box), own, box), box, own, letters
        )
        is_theirs = is_photo or spelling.has_cjk(spelt(settled))
        certainty = fmean(
            [c.certainty for c in (settled if is_theirs else letters) if c.text != " "] or [0]
        )
        return Line(words, is_overturned, certainty)

    def _read_its_way(self, page: MatLike, box: TextBox) -> tuple[OwnReading, bool]:
        """Its reading, and whether it had to be turned over for that."""
        own = self._own.read(page, box)
        overturned = own.chance_of(UPSIDE_DOWN)
        if max(overturned, own.chance_of(FOREIGN)) < _MAYBE_OVERTURNED:
            return own, False
        other = self._own.read(page, box.turned_over)
        is_more_legible = _legible(other) > _MORE_LEGIBLE * _legible(own) + _TELLS_ITS_CASE
        is_plainly_so = overturned > _PLAINLY_OVERTURNED > other.chance_of(UPSIDE_DOWN)
        return (other, True) if is_more_legible or is_plainly_so else (own, False)

    def _checked(
        self, page: MatLike, box: TextBox, own: OwnReading, stretch: _Stretch, is_photo: bool
    ) -> Letters:
        letters, start, stop, _ = stretch
        is_beyond_ours = not letters or bool({CJK, FOREIGN, UPSIDE_DOWN} & set(spelt(letters)))
        is_hard = is_beyond_ours or is_photo
        reader = self._with_cjk if is_hard else self._western
        is_struck = own.is_struck(start, stop)
        look = (CLOSE_LOOK if is_hard else GLANCE)._replace(is_struck=is_struck)
        other = reader.read(page, box, start, stop, look)
        if is_hard and (theirs := other.best()):
            is_cjk = (
                spelling.has_cjk(spelt(theirs))
                and fmean(c.certainty for c in theirs) > _PLAINLY_CJK
            )
            if is_cjk and box.angle == _DOWNWARDS and stop - start > box.length:
                return read_upright(reader, page, box, theirs)
            if is_beyond_ours or is_cjk:
                return theirs
        if is_beyond_ours:
            return letters if FOREIGN in spelt(letters) else []
        trust = judge.ON_PHOTOS if is_photo or is_struck else judge.ON_SCREENS
        return judge.judged(letters, own.lattice.between(start, stop), other, trust)


def _legible(own: OwnReading) -> int:
    return sum(c.text.isalnum() and c.certainty > _SURE_OF_A_LETTER for c in own.lattice.best())


def _stretches(
    letters: Letters, box: TextBox, is_photo: bool, is_struck: bool
) -> Iterator[_Stretch]:
    """Runs of words that are all settled, or all in need of a second opinion."""
    end = box.length / 2 + MARGIN * box.cap
    if not letters:
        is_an_icon = box.length < _WIDEST_ICON * box.cap and not is_photo
        yield from _short_enough(_Stretch([], -end, end, is_an_icon), box.cap)
        return
    spaces = [n for n, letter in enumerate(letters) if letter.text == " "]
    bounds = list(zip([-1, *spaces], [*spaces, len(letters)], strict=True))
    is_all_theirs = is_photo or is_struck or CJK in spelt(letters)
    are_settled = [
        not is_all_theirs and _is_settled(letters[max(before, 0) : after + 1])
        for before, after in bounds
    ]
    for n in [n for n, is_settled in enumerate(are_settled) if not is_settled]:
        if bounds[n][1] - bounds[n][0] <= _TELLS_ITS_CASE:
            are_settled[n - 1 if n else min(1, len(bounds) - 1)] = False
    for is_settled, run in groupby(zip(bounds, are_settled, strict=True), lambda pair: pair[1]):
        own = [ends for ends, _ in run]
        before, after = own[0][0], own[-1][1]
        start = _middle_of_space(letters, before) if before >= 0 else -end
        stop = _middle_of_space(letters, after) if after < len(letters) else end
        yield from _short_enough(
            _Stretch(letters[before + 1 : after], start, stop, is_settled), box.cap
        )


def _is_settled(letters: Letters) -> bool:
    """They are a word, with the spaces around it."""
    word, certainty = spelt(letters).strip(), min(letter.certainty for letter in letters)
    if {FOREIGN, UPSIDE_DOWN} & set(word):
        return False
    if not any(map(str.isalpha, word)):
        return certainty > _OF_A_NUMBER
    if len(word) >= _TELLS_ITS_CASE and lexicon.is_known(word):
        return certainty > _OF_ENGLISH
    return certainty > _OF_ANY_OTHER and not lexicon.is_a_slip(word)


def _middle_of_space(letters: Letters, n: int) -> float:
    return (letters[n - 1].place + letters[n + 1].place) / 2


def _short_enough(stretch: _Stretch, cap: float) -> Iterator[_Stretch]:
    """It is halved at a space. What has none and is too long stays as our recogniser read it."""
    letters, start, stop, is_settled = stretch
    spaces = [n for n, letter in enumerate(letters) if letter.text == " "]
    if is_settled or stop - start < _LONGEST_STRETCH * cap:
        yield stretch
    elif not spaces:
        is_ours = CJK not in spelt(letters) or stop - start > 4 * _LONGEST_STRETCH * cap
        yield stretch._replace(is_settled=is_ours and bool(letters))
    else:
        n = spaces[len(spaces) // 2]
        middle = _middle_of_space(letters, n)
        yield from _short_enough(_Stretch(letters[:n], start, middle, False), cap)
        yield from _short_enough(_Stretch(letters[n + 1 :], middle, stop, False), cap)
