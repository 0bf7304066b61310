"""Write the frames of a recording as one text: each line once, under the time when it appeared."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from describe_batch.document.markdown import written
from describe_batch.document.model import Block, Line, Page, Word

_NEAR = 0.02  # of a frame's side


def as_timeline(pages: Sequence[Page], times: Mapping[int, float]) -> tuple[Page, ...]:
    """`times` has each frame's seconds, by its number. One that never changes is untimed."""
    seen, frames = _Seen(), []
    for page in pages:
        blocks = tuple(filter(None, (_new_part(block, seen) for block in page.blocks)))
        seen.add([line for block in page.blocks for line in block.lines])
        frames.append(Page(page.number, blocks))
    if sum(bool(frame.blocks) for frame in frames) == 1 and frames[0].blocks:
        return tuple(frames)
    return tuple(
        Page(frame.number, (_time(times[frame.number]), *frame.blocks)) if frame.blocks else frame
        for frame in frames
    )


class _Seen:
    def __init__(self) -> None:
        self._texts, self._latest = set[str](), list[Line]()

    def add(self, lines: list[Line]) -> None:
        self._texts.update(map(_squeezed, lines))
        self._texts.update(_squeezed(Line((cell,))) for line in lines for cell in line.cells)
        self._latest = lines

    def has(self, line: Line) -> bool:
        """A pointer or compression can change a word, but not one that is sure both times."""
        near = [old.words for old in self._latest if _is_near(line, old)]
        if any(_differ_in_unsure_words(line.words, old) for old in near):
            return True
        # A value that comes back is news, or the one between would stand as the last.
        has_changed = any(old[0].text == line.words[0].text and len(old) > 1 for old in near)
        is_still_there = _squeezed(line) in map(_squeezed, self._latest)
        return is_still_there or (_squeezed(line) in self._texts and not has_changed)


def _new_part(block: Block, seen: _Seen) -> Block | None:
    """A table keeps its header over its new rows."""
    header_rows = max(block.header_lines - 1, 0)
    header, rows = block.lines[:header_rows], block.lines[header_rows:]
    new = [line for line in rows if not seen.has(line)]
    if len(new) == len(rows):
        return block
    return written(block.kind, [*header, *new], header_rows) if new else None


def _time(seconds: float) -> Block:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return written("time", [Line(((Word("At"), Word(f"{minutes}:{tenths / 10:04.1f}:")),))])


def _squeezed(line: Line) -> str:
    return "".join(word.text for word in line.words)


def _is_near(a: Line, b: Line) -> bool:
    first, second = (line.words[0].box if line.words else None for line in (a, b))
    return bool(
        first and second and abs(first.left - second.left) + abs(first.top - second.top) < _NEAR
    )


def _differ_in_unsure_words(new: list[Word], old: list[Word]) -> bool:
    matcher = SequenceMatcher(None, [w.text for w in old], [w.text for w in new], False)
    return matcher.ratio() >= 0.5 and all(
        not any(word.is_sure for word in new[start:stop])
        for kind, _, _, start, stop in matcher.get_opcodes()
        if kind != "equal"
    )
