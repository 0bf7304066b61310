"""Cut many lines out of pages, as the reader would with its errors, and lay them end to end."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.alphabet import ALPHABET, UPSIDE_DOWN
from training.networks import LINE_CAP, LINE_HEIGHT
from training.pages import HEIGHT, WIDTH, LabelledPage

PADDING, _GAP = 8, 48  # blank columns that belong to a line, and that part it from the next
_CLASS_OF = {character: place for place, character in enumerate(ALPHABET, 1)}
_LEAST_CONTRAST = 24 / 127.5
_SMALLEST_CAP = 4.5


class Lines(NamedTuple):
    table: np.ndarray
    """A row for each: x, y, length, cap, angle, room on the left and right, struck from and to, mono, bold."""
    labels: list[np.ndarray]


class Strip(NamedTuple):
    pixels: Tensor
    inside: Tensor
    starts: np.ndarray
    widths: np.ndarray
    labels: list[np.ndarray]
    styles: Tensor
    has_style: Tensor


def lines_of(page: LabelledPage) -> Lines:
    """With some icons, whose label is empty."""
    rows, labels = [], []
    for line in page.lines:
        if line.cap >= _SMALLEST_CAP:
            beside = [
                o for o in page.lines if o is not line and abs(o.y - line.y) < line.cap + o.cap / 2
            ]
            rooms = [
                min(
                    (
                        side * (o.x - line.x) - (o.length + line.length) / 2
                        for o in beside
                        if side * (o.x - line.x) > 0
                    ),
                    default=99,
                )
                for side in (-1, 1)
            ]
            rows.append(
                [
                    *line[:5],
                    *np.maximum(rooms, 0) * (line.angle == 0),
                    *line.struck,
                    line.is_mono,
                    line.is_bold,
                ]
            )
            labels.append(np.array([_CLASS_OF[c] for c in line.label if c in _CLASS_OF], np.int64))
    for left, top, right, bottom in [area for kind, area in page.marks if kind == "icon"][::3]:
        rows.append(
            [
                (left + right) / 2,
                (top + bottom) / 2,
                right - left,
                max(0.8 * (bottom - top), 5),
                *[0] * 7,
            ]
        )
        labels.append(np.zeros(0, np.int64))
    return Lines(np.array(rows, np.float32).reshape(-1, 11), labels)


def strip_of(pages: Tensor, lines: list[Lines], columns: int, dice: np.random.Generator) -> Strip:
    page = np.repeat(np.arange(len(lines)), [len(found.labels) for found in lines])
    labels = [label for found in lines for label in found.labels]
    order = dice.permutation(len(page))
    x, y, length, cap, angle, room_left, room_right, *struck, is_mono, is_bold = np.vstack(
        [found.table for found in lines]
    )[order].T
    count, labels = len(order), [labels[n] for n in order]
    error = np.where(dice.random(count) < 0.12, 2.2, 1)
    before, after = (
        np.minimum(
            cap
            * np.where(
                dice.random(count) < 0.15,
                dice.uniform(0, 2.5, count),
                dice.uniform(0.05, 0.7, count),
            ),
            0.8 * room + 0.3 * cap,
        )
        for room in (room_left, room_right)
    )
    down = cap * dice.normal(0, 0.05, count) * error + dice.normal(0, 0.2, count)
    pixel = cap / LINE_CAP * np.exp(dice.normal(0, 0.06, count) * error)
    step = pixel * np.exp(dice.normal(0, 0.07, count))
    is_turned_over = (dice.random(count) < np.where(np.abs(angle) > 60, 0.4, 0.012)) & (
        np.array([len(label) for label in labels]) > 3
    )
    labels = [
        np.array([_CLASS_OF[UPSIDE_DOWN]]) if turned else label
        for label, turned in zip(labels, is_turned_over, strict=True)
    ]
    facing = np.where(is_turned_over, -1, 1)
    drift = dice.normal(0, 0.06, count) * cap / np.maximum(length, 4 * cap)
    cos, sin = np.cos(np.radians(angle) + drift), np.sin(np.radians(angle) + drift)
    seen = np.ceil((length + before + after) / step)
    widths = (np.ceil(seen / 4) * 4 + 2 * PADDING).astype(int)
    starts = np.cumsum(widths + _GAP) - widths - _GAP
    count = int(np.searchsorted(starts + widths, columns))
    # Where each line's first column is on its page, and the steps from there.
    along = np.where(is_turned_over, length / 2 + after, -length / 2 - before)
    geometry = [
        x + cos * along - sin * down,
        y + sin * along + cos * down,
        facing * cos * step,
        facing * sin * step,
    ]
    geometry += [
        -facing * sin * pixel,
        facing * cos * pixel,
        page[order],
        starts + PADDING,
        seen,
        widths,
    ]
    geometry += [
        *((before + share * length) / step for share in struck),
        is_mono,
        is_bold,
        ~is_turned_over,
    ]
    table = torch.as_tensor(np.array(geometry, np.float32)[:, :count]).to(
        pages.device, non_blocking=True
    )
    pixels, inside, styles, has_style = _sampled(pages, table, columns)
    return Strip(pixels, inside, starts[:count], widths[:count], labels[:count], styles, has_style)


def _sampled(pages: Tensor, table: Tensor, columns: int) -> tuple[Tensor, ...]:
    (
        x,
        y,
        along_x,
        along_y,
        down_x,
        down_y,
        page,
        start,
        seen,
        width,
        *struck,
        is_mono,
        is_bold,
        is_upright,
    ) = table
    tall = pages.transpose(0, 1).reshape(1, 3, -1, WIDTH)

    def at(line: Tensor, across: Tensor, down: Tensor) -> Tensor:
        xs = (x[line] + along_x[line] * across + down_x[line] * down).clamp(0.5, WIDTH - 0.5)
        ys = (y[line] + along_y[line] * across + down_y[line] * down).clamp(0.5, HEIGHT - 0.5)
        grid = torch.stack([xs / WIDTH, (ys + page[line] * HEIGHT) / tall.shape[2]], -1) * 2 - 1
        return functional.grid_sample(tall, grid[None], align_corners=False)[0]

    def steps(count: int) -> Tensor:
        return torch.arange(count, device=pages.device) + 0.5

    line = (torch.searchsorted(start - PADDING, steps(columns)) - 1).clamp(min=0)
    across = steps(columns) - start[line]
    twice = line.repeat_interleave(2)
    fine = at(
        twice,
        steps(2 * columns) / 2 - start[twice],
        steps(2 * LINE_HEIGHT)[:, None] / 2 - LINE_HEIGHT / 2,
    )
    every = torch.arange(len(x), device=pages.device)[:, None]
    ground = (
        at(every, steps(252) / 252 * seen[every], steps(252) % 12 * 2 - LINE_HEIGHT / 2)
        .median(2)
        .values
    )
    is_seen = (across > 0) & (across < seen[line])
    pixels = (functional.avg_pool2d(fine, 2) - ground[:, None, line]) * is_seen
    contrast = torch.full_like(x, _LEAST_CONTRAST).scatter_reduce(
        0, line, pixels.abs().amax((0, 1)), "amax"
    )
    is_struck = (across > struck[0][line]) & (across < struck[1][line])
    styles = torch.stack([is_struck.float(), is_mono[line], is_bold[line]], 1)[::2]
    inside = (across + PADDING < width[line])[::4]
    return (pixels / contrast[line])[None], inside, styles, (is_seen * is_upright[line])[::2]
