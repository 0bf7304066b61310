"""Find rows of dots, such as lead from a chapter's title to its page number."""

from collections import defaultdict

from cv2.typing import Rect

from describe_batch.reader.detection.sheet import Sheet
from describe_batch.reader.shapes import Box

_LARGEST_DOT, _WIDEST_GAP, _ABOVE_A_DOT = 0.3, 0.9, 0.2  # in glyph heights
_FEWEST_DOTS = 6


def leaders_on(sheet: Sheet) -> list[Box]:
    size, stats = sheet.glyph_height, sheet.shapes[1][1:]
    dots = stats[stats[:, 2:4].max(axis=1) <= _LARGEST_DOT * size + 2, :4].tolist()
    rows: dict[int, list[list[Rect]]] = defaultdict(list)
    for dot in sorted(dots):
        middle = dot[1] + dot[3] // 2
        open_rows = (rows[y][-1] for y in (middle, middle - 1, middle + 1) if rows[y])
        if row := next((row for row in open_rows if _follows(sheet, row[-1], dot)), None):
            row.append(dot)
        else:
            rows[middle].append([dot])
    leaders = (row for level in rows.values() for row in level if len(row) >= _FEWEST_DOTS)
    return [Box.around(sheet.boxes(row)).grown(1, 1) for row in leaders]


def _follows(sheet: Sheet, before: Rect, dot: Rect) -> bool:
    """Anything else between two dots breaks the row, as the digits of an address do."""
    start, (stop, top, _, height) = before[0] + before[2], dot
    if not 0 <= stop - start < _WIDEST_GAP * sheet.glyph_height:
        return False
    reach = round(_ABOVE_A_DOT * sheet.glyph_height)
    return not sheet.faint_edges[max(top - reach, 0) : top + height, start:stop].any()
