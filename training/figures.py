"""Fill a panel with a chart or a picture."""

import numpy as np
from PIL import Image, ImageFilter

from training import controls, typeset
from training.canvas import Piece
from training.colours import Colour, any_colour, any_theme, legible_on, mixed
from training.widgets import Widgets


class Figures(Widgets):
    def figure(self) -> str:
        dice = self.dice
        return dice.choice(
            [
                str(dice.randrange(10)),
                *[str(dice.randrange(100))] * 3,
                f"{dice.randrange(100)}%",
                self.texts.number(),
            ]
        )

    def close_calls(self) -> None:
        """Figures that fill a short bar, icons that hug a word, and signs that stand alone."""
        dice = self.dice
        for y in self.baselines(dice.uniform(1.7, 2.6)):
            x = self.left + dice.uniform(0, 2) * self.em
            while x < self.right - 8 * self.em:
                if (roll := dice.random()) < 0.5:
                    x = self._short_bar(x, y)
                elif roll < 0.85:
                    x = self.icon(x, y) + dice.uniform(0.05, 0.4) * self.em
                    x = self.put(self.texts.label(), x, y, 7 * self.em)
                else:
                    x = self.put(dice.choice("+-+-–—0$#"), x, y, 2 * self.em)
                x += dice.uniform(2, 5) * self.em

    def _short_bar(self, x: float, y: float) -> float:
        dice, colour = self.dice, any_colour(self.dice)
        text, middle = str(dice.randrange(dice.choice([10, 10, 100]))), y - self.cap / 2
        before, after = (dice.uniform(0, 0.45) * self.em for _ in range(2))
        end, half = (
            x + before + typeset.width_of(text, self.face) + after,
            dice.uniform(0.55, 0.85) * self.em,
        )
        self.canvas.box((x, middle - half, end, middle + half), colour, None)
        self.canvas.write([Piece(text, self.face, legible_on(dice, colour))], x + before, y)
        return end

    def bars_across(self) -> None:
        dice, pen, pitch = self.dice, self.canvas.pen, self.dice.uniform(1.15, 2.6)
        axis = self.left + (self.right - self.left) * dice.uniform(0.2, 0.45)
        colours = [any_colour(dice) for _ in range(dice.randint(1, 4))]
        half, rim = (
            self.em * dice.uniform(0.45, pitch / 2),
            dice.choice([None, None, self.theme.ink, self.theme.paper]),
        )
        align, is_stacked = dice.choice([0, 0.5, 0.5, 1]), dice.random() < 0.5
        share = (self.right - axis) / len(colours)
        if dice.random() < 0.4:
            pen.line((axis, self.top, axis, self.bottom), self.theme.ink)
        for y in self.baselines(pitch):
            self.put(
                self.texts.label(),
                self.left,
                y,
                axis - self.left - self.em * dice.uniform(0.25, 0.8),
                1,
            )
            x, middle = axis, y - self.cap / 2
            for number, colour in enumerate(colours):
                x, length = (
                    x if is_stacked else axis + number * share,
                    share * dice.uniform(0.02, 0.95),
                )
                self.canvas.box((x, middle - half, x + length, middle + half), colour, rim)
                text = typeset.settable(self.figure(), self.face)
                width = typeset.width_of(text, self.face)
                if width + 3 < length and dice.random() < 0.8:
                    ink = (
                        any_theme(dice, colour).ink
                        if dice.random() < 0.85
                        else legible_on(dice, colour)
                    )
                    self.canvas.write(
                        [Piece(text, self.face, ink)], x + 2 + align * (length - width - 3), y
                    )
                elif not is_stacked or number == len(colours) - 1:
                    start = dice.choice([x + 1, x + length + 0.3 * self.em, x + length + 2])
                    self.canvas.write([Piece(text, self.face, self.theme.ink)], start, y)
                x += length

    def plot(self) -> None:
        dice, pen, em = self.dice, self.canvas.pen, self.em
        angle = dice.choice([0, 0, 0, -90, 90, -45, -30, 45])
        left, floor = self.left + 4.5 * em, self.bottom - em * (6 if angle else 1.8)
        if floor < self.top + 3 * em or left > self.right - 4 * em:
            return self.toolbars()
        grid = mixed(self.theme.paper, self.theme.ink, dice.choice([0, 0.1, 0.25, 0.6, 1]))
        dash = dice.choice([0, 0, 1, 2, 4])
        for y in np.arange(floor, self.top + em, -em * dice.uniform(1.5, 4)):
            self.canvas.dashed((left, y), (self.right, y), grid, dash)
            self.put(self.figure(), self.left + 1.5 * em, y + self.cap / 2, 2.6 * em, 1)
        step = em * dice.uniform(2, 6)
        xs, has_bars = np.arange(left + step / 2, self.right - em, step), dice.random() < 0.45
        labels = []
        for _ in range(1 if has_bars else dice.randint(1, 4)):
            colour = legible_on(dice, self.theme.paper)
            points = [(x, dice.uniform(self.top + 1.5 * em, floor)) for x in xs]
            self._series(points, colour, step * dice.uniform(0.15, 0.45) * has_bars, floor)
            ink = dice.choice([colour, self.theme.ink])
            labels += [
                (x, y - em * dice.uniform(0.2, 0.7), ink) for x, y in points if dice.random() < 0.6
            ]
        for x, y, ink in labels:
            self.put(self.figure(), x - 0.42 * step, y, 0.84 * step, 0.5, colour=ink)
        for x in xs:
            pen.line((x, floor, x, floor + 0.3 * em), self.theme.faint)
            text = dice.choice([self.texts.value, self.texts.label])()
            if angle:
                self._turned(text, x, floor + 3.2 * em, angle, 5.4 * em)
            else:
                self.put(text, x - step / 2 + 0.35 * em, floor + 1.3 * em, step - 0.7 * em, 0.5)
        return self._turned(
            self.texts.label(),
            self.left + 0.7 * em,
            (self.top + floor) / 2,
            dice.choice([-90, -90, 90]),
            floor - self.top,
        )

    def _series(
        self, points: list[tuple[float, float]], colour: Colour, half_bar: float, floor: float
    ) -> None:
        dice, pen = self.dice, self.canvas.pen
        if half_bar:
            for x, y in points:
                self.canvas.box((x - half_bar, y, x + half_bar, floor), colour)
        elif dice.random() < 0.3 and points:  # a dense, jagged series, which can pass for script
            xs = np.arange(points[0][0], points[-1][0] + 3, dice.uniform(1.5, 5))
            pen.line([(x, points[0][1] + dice.gauss(0, self.em / 3)) for x in xs], colour)
        else:
            pen.line(points, colour, dice.randint(1, 3))
            radius, fill = (
                self.em * dice.choice([0, 0.15, 0.3]),
                dice.choice([colour, self.theme.paper]),
            )
            for x, y in points:
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), fill, colour)

    def _turned(self, text: str, x: float, y: float, angle: float, room: float) -> None:
        text = typeset.fitted(typeset.settable(text, self.face), self.face, room).strip()
        if len(text) > 2:
            self.canvas.write_turned(Piece(text, self.face, self.theme.ink), x, y, angle)

    def columns_of_japanese(self) -> None:
        face = typeset.Face(self.dice.choice(["noto-sans-jp", "noto-serif-jp"]), "regular", self.em)
        for x in np.arange(
            self.left + self.em, self.right - self.em, self.em * self.dice.uniform(1.5, 2.2)
        ):
            words = [typeset.foreign_word(self.dice, face) for _ in range(8)]
            count = int((self.bottom - self.top) / self.em * self.dice.uniform(0.5, 0.95))
            text, label = ("".join(parts)[:count] for parts in zip(*words, strict=True))
            if len(text) > 2:
                piece = Piece(text, face, self.theme.ink, "", label)
                self.canvas.write_turned(
                    piece, x, self.top + (len(text) + 1) * self.em / 2, 90, True
                )

    def picture(self) -> None:
        """Noise of several grains, with shapes in it, stands in for a photograph or a drawing."""
        dice, size = (
            self.dice,
            (max(round(self.right - self.left), 2), max(round(self.bottom - self.top), 2)),
        )
        noise, image = (
            np.random.default_rng(dice.randrange(2**32)),
            Image.new("RGB", size, self.theme.paper),
        )
        for grain in sorted(dice.sample([2, 4, 8, 20, 50, 120], 3), reverse=True):
            shape = size[1] // grain + 2, size[0] // dice.choice([grain, grain, 3 * grain]) + 2, 3
            layer = Image.fromarray(noise.integers(0, 256, shape, np.uint8))
            layer = layer.convert("L").convert("RGB") if grain < 20 else layer
            layer = layer.resize(size, dice.choice([0, 2, 3, 3]))
            image = Image.blend(image, layer, dice.uniform(0, 0.6 if grain > 8 else 0.3))
        for _ in range(dice.randrange(14)):
            icon = controls.icon(dice, dice.randint(12, 130), any_theme(dice)).rotate(
                dice.choice([0, dice.uniform(0, 360)]), Image.Resampling.BILINEAR, True
            )
            image.paste(icon, (dice.randrange(size[0]) - 30, dice.randrange(size[1]) - 30), icon)
        image = image.filter(ImageFilter.BoxBlur(dice.choice([0, 0, 0.5, 1.5])))
        has_text = dice.random() < 0.55
        if has_text:
            image = Image.blend(
                image, Image.new("RGB", size, self.theme.paper), dice.uniform(0.35, 0.8)
            )
        self.canvas.image.paste(image, (round(self.left), round(self.top)))
        if has_text:
            dice.choice([self.headlines, self.headlines, self.prose, self.menu])()

    def diagram(self) -> None:
        dice, pen, spots = self.dice, self.canvas.pen, []
        for _ in range(dice.randint(3, 9)):
            x, y = dice.uniform(self.left, self.right), dice.uniform(self.top, self.bottom)
            half = min(
                self.em * dice.uniform(2, 7),
                x - self.left,
                self.right - x,
                y - self.top,
                self.bottom - y,
            )
            area, colour = (x - half, y - half, x + half, y + half), any_colour(dice)
            pen.line(
                (x, y, dice.uniform(self.left, self.right), dice.uniform(self.top, self.bottom)),
                self.theme.faint,
            )
            if half > 1:
                pen.pieslice(
                    area, dice.uniform(0, 360), dice.uniform(360, 720), colour, self.theme.paper
                )
                pen.arc(
                    area,
                    dice.uniform(0, 360),
                    dice.uniform(0, 360),
                    any_colour(dice),
                    dice.randint(1, 6),
                )
            spots.append((x, y))
        for x, y in spots:
            ground = self.canvas.colour_at(int(x), int(y))
            text = dice.choice([self.texts.label, self.figure])()
            self.put(
                text,
                x,
                y + self.cap,
                min(6 * self.em, self.right - x),
                colour=any_theme(dice, ground).ink,
            )
