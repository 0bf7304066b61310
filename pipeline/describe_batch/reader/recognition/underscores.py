"""Both recognisers can take the blank above an underscore for a space. The ink below it tells."""

from describe_batch.reader.recognition.ctc import Letters
from describe_batch.reader.recognition.own import OwnReading
from describe_batch.reader.shapes import TextBox

_UNDERLINED = 0.55  # the share of a text that is bare below, under which it may be so
_UNBROKEN = 0.1  # the most of an underline that is bare
# In cap heights:
_A_FEW_LETTERS = 2
_SHORTEST = 0.4
_BARE_BESIDE = 0.45


def with_underscores(letters: Letters, own: OwnReading, box: TextBox) -> Letters:
    """A space that is scored from one letter to the next is none."""
    if own.bare_share(-box.length / 2, box.length / 2) < _UNDERLINED:
        return letters
    kept: Letters = []
    for n, letter in enumerate(letters):
        if letter.text != " " or not _is_scored(letters[:n], letters[n + 1 :], own, box.cap):
            kept.append(letter)
        elif "_" not in (letters[n - 1].text, letters[n + 1].text):
            kept.append(letter._replace(text="_"))
    return kept


def _is_scored(before: Letters, after: Letters, own: OwnReading, cap: float) -> bool:
    a, b = (
        next((c for c in side if c.text not in " _"), None) for side in (reversed(before), after)
    )
    if not (a and b and (gap := own.gap_between(a.place, b.place))):
        return False
    # An underline goes on under the letters on both sides, or on one if a link ends in the space.
    if max(own.bare_share(c.place - cap / 2, c.place + cap / 2) for c in (a, b)) < 1 - _UNDERLINED:
        return False
    sides = (gap[0] - _A_FEW_LETTERS * cap, gap[0]), (gap[1], gap[1] + _A_FEW_LETTERS * cap)
    if min(own.bare_share(*side) for side in sides) < _UNBROKEN:
        return False
    length = (gap[1] - gap[0]) / cap
    bare = own.bare_share(*gap) * length
    return length - bare > max(_SHORTEST, 2 * bare) and bare < _BARE_BESIDE
