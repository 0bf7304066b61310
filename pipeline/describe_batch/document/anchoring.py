"""Tie a model's transcription to the local reading, for its boxes and as a check."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from describe_batch.document.aligning import differ_only_in_spacing, partners
from describe_batch.document.doubts import DISPUTED, Dispute
from describe_batch.document.identifiers import bare, identifiers_in
from describe_batch.document.model import Block, Page, Word, around, text_of

_ON = "☑☒◉⦿🔘✅🗹"
_OFF = "☐○◯◻□🔲⬜"
_CONTROL = re.compile(
    r"(?:^(?P<indent> *)[-*] +)?"
    rf"(?:(?P<on>[{_ON}]|\[[xX✓✔]\]|\([•●]\))|[{_OFF}]|\[ \]|\( \))\ufe0f?"
)
_CONTROL_AFTER_ITS_LABEL = re.compile(r"(?P<label>[^|\[\]\s][^|\[\]]*?):? +(?P<control>\[[x ]\])")
_STYLED = re.compile(r"(?<![\w*])(\*{1,3})(?=[^\s*])(.+?)(?<=[^\s*])\1(?![\w*])")
_BREAK = re.compile(r" *<br ?/?> *")
_FENCE = re.compile(r" *(?:```|~~~)")
_MASKED = "SECRET:"
_CODE = re.compile(r"(?=.*[A-Za-z].*\d\d)[\w-]{5,80}", re.A)
_OTHERWISE_AGREED = 0.7  # the share of paired words at which a code that one reader lacks tells


class Anchored(NamedTuple):
    pages: tuple[Page, ...]
    disputes: list[Dispute]


def in_our_style(markdown: str, reading: Sequence[Page]) -> str:
    """With controls as `[x] Label`, and without emphasis and `<br>` that the picture lacks."""
    shown, lines, is_code = text_of(reading), [], False
    for line in markdown.split("\n"):
        is_code ^= bool(_FENCE.match(line))
        lines.append(line if is_code else _restyled(line, shown))
    return "\n".join(lines)


def _restyled(line: str, shown: str) -> str:
    def control(match: re.Match[str]) -> str:
        if match[0].strip() in shown and "[ ]" not in match[0] and "[x]" not in match[0]:
            return match[0]
        space = " " if match.string[match.end() : match.end() + 1].isalnum() else ""
        return f"{match['indent'] or ''}{'[x]' if match['on'] else '[ ]'}{space}"

    def plain(match: re.Match[str]) -> str:
        return match[0] if match[0] in shown else _STYLED.sub(plain, match[2])

    line = _STYLED.sub(plain, line)
    if "<br" not in shown:
        line = _BREAK.sub(" ", line)
    line = _CONTROL.sub(control, line)
    ends_in_control = line.endswith(("[x]", "[ ]")) and not line.lstrip().startswith("[")
    if ends_in_control and line not in shown:
        line = _CONTROL_AFTER_ITS_LABEL.sub(r"\g<control> \g<label>", line)
    return line


def anchored(blocks: Sequence[Block], reading: Sequence[Page], first_page: int) -> Anchored:
    """The model's blocks, on the pages where we read their words, and with those words' boxes.

    An identifier that we read differently, or not at all, becomes doubtful.
    """
    placed = [(page.number, w) for page in reading for block in page.blocks for w in block.words]
    theirs = [word.text for block in blocks for word in block.words]
    ours = [word.text for _, word in placed]
    pairs = partners(theirs, ours)
    disputes = {
        place: dispute
        for place, own in sorted(pairs.items())
        if (dispute := _dispute(theirs, ours, (place, own), placed[own][1].is_sure))
    }
    lost = list[Dispute]()
    if len(pairs) > _OTHERWISE_AGREED * max(len(ours), len(theirs)):
        disputes |= {n: Dispute("", code) for n, code in _codes_lacking(theirs, set(pairs), ours)}
        lacking = _codes_lacking(ours, set(pairs.values()), theirs)
        lost = [Dispute(code, "") for own, code in lacking if placed[own][1].is_sure]
    pages, number, start = dict[int, list[Block]](), first_page, 0
    for block in blocks:
        places = range(start, start := start + len(block.words))
        if numbers := Counter(placed[pairs[place]][0] for place in places if place in pairs):
            number = numbers.most_common(1)[0][0]
        words = (
            replace(
                word,
                box=placed[pairs[place]][1].box if place in pairs else None,
                doubt=DISPUTED if place in disputes else 0,
            )
            for place, word in zip(places, block.words, strict=True)
        )
        pages.setdefault(number, []).append(_with_words(block, words))
    in_order = (Page(number, tuple(own)) for number, own in sorted(pages.items()))
    return Anchored(tuple(in_order) or (Page(first_page, ()),), [*disputes.values(), *lost])


def _codes_lacking(words: list[str], paired: set[int], other: list[str]) -> list[tuple[int, str]]:
    """The codes that the other reading has nowhere, each with its place."""
    elsewhere = "".join(other).casefold()
    alone = ((place, bare(word)) for place, word in enumerate(words) if place not in paired)
    return [(n, w) for n, w in alone if _CODE.fullmatch(w) and w.casefold() not in elsewhere]


def _dispute(
    theirs: list[str], ours: list[str], pair: tuple[int, int], are_we_sure: bool
) -> Dispute | None:
    place, own = pair
    names, is_masked = identifiers_in(theirs[place]), _MASKED in theirs[place] + ours[own]
    if names == identifiers_in(ours[own]) or is_masked or not (names or are_we_sure):
        return None
    if differ_only_in_spacing(theirs, ours, pair):
        return None
    return Dispute(bare(ours[own]), bare(theirs[place]))


def _with_words(block: Block, words: Iterator[Word]) -> Block:
    block = replace(block, lines=tuple(line.with_words(words) for line in block.lines))
    return replace(
        block,
        box=around(word.box for word in block.words) or block.box,
        doubtful_words=tuple(word.text for word in block.words if word.is_doubtful),
    )
