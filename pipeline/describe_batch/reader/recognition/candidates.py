"""Of the boxes that a detector proposes, keep those that turn out to be text."""

from collections.abc import Iterable
from statistics import fmean

from describe_batch.reader.places import Places
from describe_batch.reader.recognition.recognise import Line
from describe_batch.reader.recognition.words import MAYBE_FOREIGN
from describe_batch.reader.shapes import Span

_SHORT = 2  # letters; an icon or a dash can pass for so many
_LIKELY_IF_SHORT = 0.4
_LIKELY = 0.55
_LETTERS_TO_TELL = 40
_FAMILIAR = 0.88  # the mean certainty of a page's letters


def is_text(line: Line, chance: float) -> bool:
    """`chance` is the detector's. What it is sure of stays even if unread, to be counted."""
    letters = sum(len(word.text) for word in line.words)
    is_foreign = any(word.foreign > MAYBE_FOREIGN for word in line.words)
    if 0 < letters <= _SHORT and not is_foreign:
        return chance * line.certainty > _LIKELY_IF_SHORT
    return chance > _LIKELY or chance * line.certainty > _LIKELY_IF_SHORT


def are_unfamiliar(lines: Iterable[Line]) -> bool:
    """Whether our networks read a page so badly that it must be a clean scan, or like one."""
    certainties = [
        line.certainty
        for line in lines
        for word in line.words
        if word.foreign < _LIKELY
        for _ in word.text
    ]
    return len(certainties) > _LETTERS_TO_TELL and fmean(certainties) < _FAMILIAR


def without_rivals(spans: list[Span]) -> set[Span]:
    """Of level readings of one place, the one with the most sure letters stays."""
    kept = Places[Span]()
    for span in sorted(spans, key=_worth, reverse=True):
        near = (other.box for other in kept.touching(span.box) if not (other.angle or span.angle))
        if not any(box.holds(span.box) or span.box.holds(box) for box in near):
            kept.add(span)
    return set(kept)


def _worth(span: Span) -> float:
    unread = span.foreign * span.box.width / span.box.height
    return max(sum(len(token.text) * (1 - token.doubt) for token in span.tokens), unread)
