"""Fill a panel with the things that screens are made of."""

import re
from collections.abc import Callable, Iterator

from training import controls, typeset
from training.canvas import Canvas, Panel, Piece
from training.colours import Colour, any_colour, any_theme, legible_on, mixed
from training.gather import WIDELY_COVERING
from training.texts import Texts
from training.typeset import Face

_COMMON_SCRIPTS = ["noto-sans-sc", "noto-sans-jp", "noto-sans-kr"] * 3
_WITH_CYRILLIC = [*sorted(WIDELY_COVERING), *["DejaVuSans", "LiberationSans", "tahoma"] * 2]
_Content = Callable[[], str] | str
"""Of a table's column: what makes its texts, or the name of what is drawn in it."""


class Widgets:
    def __init__(self, canvas: Canvas, panel: Panel) -> None:
        self.canvas, self.dice, self.texts = canvas, canvas.dice, Texts(canvas.dice)
        (self.left, self.top, self.right, self.bottom), self.theme, self.face = panel
        self.em, self.cap = self.face.size, typeset.cap_height(self.face)
        self.script = (
            self.dice.choice([*typeset.families("foreign"), *_COMMON_SCRIPTS])
            if self.dice.random() < 0.12
            else None
        )

    def baselines(self, pitch: float) -> Iterator[float]:
        y = self.top + self.cap + self.dice.uniform(0.1, 0.6) * self.em
        while y < self.bottom - 0.25 * self.em:
            yield y
            y += pitch * self.em

    def pieces(
        self, text: str, room: float, face: Face | None = None, colour: Colour | None = None
    ) -> list[Piece]:
        """A line in which some words may be set in another way, or be in another script."""
        dice, face = self.dice, face or self.face
        whole = Piece(
            typeset.fitted(" ".join(typeset.settable(text, face).split()), face, room),
            face,
            colour or self.theme.ink,
        )
        words, roll = whole.text.split(), dice.random()
        if self.script and words and dice.random() < 0.8:
            return self._foreign(whole, room, self.script)
        if roll > 0.24 or not words:
            return [whole]
        start = dice.randrange(len(words))
        stop = dice.choice([start + 1, dice.randint(start + 1, len(words))])
        before, after = " ".join([*words[:start], ""]), " ".join(["", *words[stop:]])
        chosen = whole._replace(text=" ".join(words[start:stop]))
        if roll < 0.04 and not face.is_mono:
            note = str(
                dice.choice([dice.randrange(10), dice.randrange(10), dice.randrange(-9, 40)])
            )
            small = face._replace(size=max(round(face.size * dice.uniform(0.62, 0.84)), 6))
            base = chosen._replace(
                text=dice.choice([chosen.text, str(dice.choice([2, 10, dice.randrange(999)]))])
            )
            changed = [base, Piece(note, small, whole.colour, "raised")]
        elif roll < 0.15:
            effect = dice.choice(["struck", "struck", "underlined", "marked", "mnemonic"])
            changed = [
                chosen._replace(
                    effect=effect, colour=dice.choice([whole.colour, self.theme.accent])
                )
            ]
        else:
            style = dice.choice(["bold", "italic", face.style])
            changed = [
                chosen._replace(
                    face=face._replace(style=style),
                    colour=dice.choice([whole.colour, self.theme.accent]),
                )
            ]
        return [
            piece
            for piece in (whole._replace(text=before), *changed, whole._replace(text=after))
            if piece.text
        ]

    def _foreign(self, whole: Piece, room: float, script: str) -> list[Piece]:
        face, found = Face(script, whole.face.style, whole.face.size), []
        for word in whole.text.split():
            text, label = typeset.foreign_word(self.dice, face)
            piece = (
                whole._replace(text=word)
                if self.dice.random() < 0.15
                else Piece(text, face, whole.colour, "", label)
            )
            if (room := room - typeset.width_of(piece.text, piece.face) - 0.3 * face.size) < 0:
                break
            is_unspaced = script.endswith(("-sc", "-jp")) and self.dice.random() < 0.9
            found += [piece] if is_unspaced else [piece, whole._replace(text=" ")]
        return found or [whole._replace(text="")]

    def put(
        self,
        text: str,
        x: float,
        y: float,
        room: float | None = None,
        align: float = 0,
        face: Face | None = None,
        colour: Colour | None = None,
    ) -> float:
        room = self.right - x if room is None else room
        pieces = self.pieces(text, room, face, colour)
        spare = room - sum(typeset.width_of(piece.text, piece.face) for piece in pieces)
        return self.canvas.write(pieces, x + align * spare, y)

    def icon(self, x: float, y: float) -> float:
        size = max(round(self.em * self.dice.uniform(0.65, 1.4)), 4)
        return self.canvas.stamp(
            "icon", controls.icon(self.dice, size, self.theme), x, y - self.cap / 2
        )

    def mark(self, x: float, y: float) -> float:
        kind, size = (
            self.dice.choice(["tick", "cross"]),
            max(round(self.em * self.dice.uniform(0.6, 1.2)), 6),
        )
        colour = self.dice.choice([self.theme.ink, legible_on(self.dice, self.theme.paper)])
        return self.canvas.stamp(
            kind, controls.named(self.dice, kind, size, colour), x, y - self.cap / 2
        )

    def control(self, style: int, x: float, y: float) -> float:
        is_on, size = self.dice.random() < 0.5, max(round(self.em * (0.85 + style % 7 / 10)), 9)
        image = controls.control(self.dice, style, is_on, size, self.theme)
        return self.canvas.stamp(
            "on" if is_on else "off",
            image,
            x,
            y - self.cap / 2 + self.dice.uniform(-0.15, 0.1) * self.em,
        )

    def boxed(self, text: str, x: float, y: float, room: float, is_snug: bool) -> float:
        """A button, badge or input."""
        dice, theme = self.dice, self.theme
        own = any_theme(
            dice, dice.choice([theme.paper, mixed(theme.paper, theme.ink, 0.1), any_colour(dice)])
        )
        pad, rise = self.em * dice.uniform(0.15, 0.9), self.em * dice.uniform(0.22, 0.55)
        pieces = self.pieces(
            text, room - 2 * pad, colour=dice.choice([own.ink, own.ink, own.faint])
        )
        width = sum(typeset.width_of(p.text, p.face) for p in pieces) + 2 * pad if is_snug else room
        rim = dice.choice([None, theme.faint, mixed(theme.paper, theme.ink, 0.2), theme.accent])
        self.canvas.button(
            (x, y - self.cap - rise, x + width, y + rise),
            own.paper,
            rim,
            dice.choice([0, 3, 5, 99]),
        )
        end = self.canvas.write(pieces, x + pad, y)
        if dice.random() < 0.1:  # the text cursor
            self.canvas.pen.line(
                (end + 1, y - 1.25 * self.cap, end + 1, y + 0.3 * self.cap), own.ink
            )
        if not is_snug and dice.random() < 0.4:
            self.icon(x + width - 1.5 * self.em, y)
        return x + width

    def other_script(self) -> None:
        """Few faces have Cyrillic or Greek, so chance alone would seldom set them."""
        if self.dice.random() < 0.45:
            self.script, self.texts.language = None, self.dice.choice(["ru", "ru", "uk", "el"])
            self.face = self.face._replace(family=self.dice.choice(_WITH_CYRILLIC))
        else:
            self.script = self.dice.choice(typeset.families("foreign"))
        self.prose()

    def prose(self) -> None:
        align = self.dice.choice([0, 0, 0, 0.5, 1])
        for y in self.baselines(self.dice.uniform(1.05, 1.7)):
            room = (self.right - self.left) * self.dice.choice([1, 1, 1, self.dice.random()])
            bullet = self.dice.choice([*[""] * 12, "• ", "- ", f"{self.dice.randrange(20)}. "])
            self.put(bullet + self.texts.prose(), self.left, y, room, align)

    def code(self) -> None:
        dice, number = self.dice, self.dice.choice([None, None, 1, self.dice.randrange(2000)])
        face = Face(
            dice.choice(typeset.families("mono")),
            "regular",
            self.em,
            True,
            is_aliased=self.face.is_aliased,
        )
        cell, inks = typeset.width_of("0", face), [self.theme.ink] * dice.randint(1, 9)
        inks += [legible_on(dice, self.theme.paper) for _ in range(dice.randrange(5))]
        if dice.random() < 0.4:  # the edge of the gutter, and guides to the indentation
            guide, dash = (
                mixed(self.theme.paper, self.theme.ink, dice.uniform(0.1, 0.5)),
                dice.randrange(2),
            )
            for column in (3.5, 7.8, 11.8)[: dice.randint(1, 3)]:
                x = self.left + column * cell
                self.canvas.dashed((x, self.top), (x, self.bottom), guide, dash)
        for row, y in enumerate(self.baselines(dice.uniform(1.1, 1.55))):
            text = " " * dice.choice([0, 0, 2, 4, 8]) + dice.choice(
                [self.texts.code()] * 12 + list("{}[])$") + ["};", "},"]
            )
            text = f"{number + row:>3} {text}" if number else text
            text = typeset.settable(text, face)[: max(int((self.right - self.left) / cell), 0)]
            for span in re.finditer(r"\S+(?: \S+)*", text):
                tokens = re.findall(r"\w+|\W+", span[0])
                pieces = [
                    Piece(
                        t,
                        face._replace(style="bold") if dice.random() < 0.06 else face,
                        dice.choice(inks),
                        "marked" * (dice.random() < 0.03),
                    )
                    for t in tokens
                ]
                pieces[0] = pieces[0]._replace(face=face)
                if span[0].isascii():
                    self.canvas.write(pieces, self.left + span.start() * cell, y)

    def table(self) -> None:
        dice, texts, pitch = self.dice, self.texts, self.dice.uniform(1.25, 2.6)
        edges, rule = (
            [self.left],
            mixed(self.theme.paper, self.theme.ink, dice.choice([0.1, 0.2, 0.5, 1])),
        )
        while edges[-1] < self.right - 3 * self.em:
            edges.append(min(edges[-1] + self.em * dice.uniform(2.5, 13), self.right))
        kinds: list[_Content] = [
            texts.label,
            texts.value,
            texts.value,
            texts.number,
            texts.identifier,
            "mark",
            "control",
            "badge",
            "icon",
        ]
        columns = [(dice.choice(kinds), dice.choice([0, 0, 0.5, 1])) for _ in edges[1:]]
        has_rows, has_columns, has_stripes, style = (
            dice.random() < 0.6,
            dice.random() < 0.4,
            dice.random() < 0.3,
            dice.randrange(10**6),
        )
        pad = self.em * dice.uniform(0.15 if has_columns else 0.45, 0.7)
        for row, y in enumerate(self.baselines(pitch)):
            top, bottom = (y - self.cap / 2 + side * pitch * self.em / 2 for side in (-1, 1))
            ground = any_colour(dice) if dice.random() < 0.07 else None
            self.canvas.box(
                (self.left, top, self.right, bottom),
                ground
                or (mixed(self.theme.paper, rule, 0.15) if has_stripes and row % 2 else None),
            )
            ink = any_theme(dice, ground).ink if ground else None
            if has_rows:
                self.canvas.pen.line((self.left, bottom, self.right, bottom), rule)
            for (kind, align), left, right in zip(columns, edges, edges[1:], strict=False):
                if has_columns:
                    self.canvas.pen.line((left, top, left, bottom), rule)
                self._cell(
                    kind if row else texts.label,
                    style,
                    left + pad,
                    y,
                    right - left - 2 * pad,
                    align,
                    ink,
                    not row,
                )

    def _cell(
        self,
        kind: _Content,
        style: int,
        x: float,
        y: float,
        room: float,
        align: float,
        ink: Colour | None,
        is_header: bool,
    ) -> None:
        if callable(kind):
            face = self.face._replace(style="bold") if is_header and style % 3 else None
            self.put(
                kind() if self.dice.random() < 0.96 else self.dice.choice("-–/*?x"),
                x,
                y,
                room,
                align,
                face=face,
                colour=ink,
            )
        elif kind == "badge":
            self.boxed(self.dice.choice([self.texts.word, self.texts.number])(), x, y, room, True)
        elif not ink:
            x += align * (room - 2 * self.em)
            self.control(style, x, y) if kind == "control" else getattr(self, kind)(x, y)

    def form(self) -> None:
        dice, texts, style = self.dice, self.texts, self.dice.randrange(10**6)
        middle, align = (
            self.left + (self.right - self.left) * dice.uniform(0.25, 0.55),
            dice.choice([0, 0, 1]),
        )
        for y in self.baselines(dice.uniform(1.6, 2.7)):
            roll, style = dice.random(), style + (dice.random() < 0.3)
            if roll < 0.4:
                x = dice.choice([self.left, middle])
                while x < self.right - 5 * self.em:
                    x = self.control(style, x, y) + self.em * dice.uniform(0.15, 0.9)
                    x = self.put(
                        texts.label(), x, y, colour=self.theme.faint if roll < 0.05 else None
                    ) + self.em * dice.choice([0.6, 1.5, 99, 99])
                continue
            self.put(
                texts.label(),
                self.left,
                y,
                middle - self.left - self.em * (0.3 if roll > 0.7 else 0.9),
                align,
            )
            if roll < 0.55:
                self.control(style, dice.choice([middle, self.right - 3.2 * self.em]), y)
            elif roll < 0.7:
                self.put(texts.value(), middle, y)
            else:
                text = dice.choice(
                    [texts.value(), texts.value(), texts.label(), "", "•" * dice.randint(4, 12)]
                )
                self.boxed(text, middle, y, (self.right - middle) * dice.uniform(0.4, 1), False)

    def menu(self) -> None:
        dice, has_leaders = self.dice, self.dice.random() < 0.15
        for y in self.baselines(dice.uniform(1.3, 2.4)):
            x = self.left + self.em * dice.choice([0, 0, 1, 2])
            x = (self.mark if dice.random() < 0.06 else self.icon)(x, y) + self.em * dice.uniform(
                0.12, 0.9
            )
            end = self.put(self.texts.label().rstrip("."), x, y) + self.em * dice.uniform(0.15, 0.5)
            if has_leaders:
                step, dot = self.em * (0.25 + self.top % 3 / 8), max(round(self.em / 12), 1)
                for place in range(int((self.right - 2 * self.em - end) / step)):
                    left, top = round(end + place * step), round(y) - dot
                    self.canvas.image.paste(self.theme.ink, (left, top, left + dot, top + dot))
                self.put(str(dice.randrange(200)), self.right - 1.9 * self.em, y)
            elif dice.random() < 0.3:
                self.icon(end, y)
            elif dice.random() < 0.5:
                self.put(self.texts.value(), end + self.em, y, align=1, colour=self.theme.faint)

    def toolbars(self) -> None:
        dice = self.dice
        for y in self.baselines(dice.uniform(2, 3)):
            x, kind, gap = self.left, dice.random(), self.em * dice.uniform(0.8, 2)
            while x < self.right - 2 * self.em:
                if kind > 0.3 and x > self.left and dice.random() < 0.15:
                    top, foot = (
                        (x - gap / 4, y - self.cap / 2 + side * self.em) for side in (-1, 1)
                    )
                    self.canvas.dashed(top, foot, self.theme.faint, 0)
                if kind < 0.3:
                    x = self.boxed(
                        dice.choice([self.texts.label, self.texts.number])(),
                        x,
                        y,
                        self.right - x,
                        True,
                    ) + gap * dice.choice([0.05, 0.4])
                elif kind < 0.5 and dice.random() < 0.85:
                    x = self.icon(x, y) + gap * dice.uniform(0.15, 0.6)
                else:
                    x = self.icon(x, y) + 0.25 * self.em if kind < 0.7 else x
                    x = (
                        max(
                            self.put(
                                dice.choice(
                                    [self.texts.label, self.texts.word, self.texts.value]
                                )(),
                                x,
                                y,
                            ),
                            x,
                        )
                        + gap
                    )

    def headlines(self) -> None:
        y, dice = self.top, self.dice
        while True:
            size = round(self.em * dice.choice([1, 1.3, 1.7, 2.2, 3, 4]))
            face = self.face._replace(
                size=size, style=dice.choice(["bold", "regular", "light"]), is_aliased=False
            )
            if (y := y + size * dice.uniform(1, 1.4)) > self.bottom - 0.2 * size:
                return
            text = dice.choice([self.texts.label, self.texts.number, self.texts.prose])()
            self.put(
                text,
                self.left,
                y,
                align=dice.choice([0, 0.5]),
                face=face,
                colour=dice.choice([None, self.theme.accent]),
            )
