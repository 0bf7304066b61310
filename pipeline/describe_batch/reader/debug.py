"""Draw what each stage of the reader saw: `python -m describe_batch.reader.debug IMAGE FOLDER`."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from describe_batch.images.decode import Picture
from describe_batch.reader.layout.cells import spans_of_marks
from describe_batch.reader.layout.links import Relation, links_of
from describe_batch.reader.layout.page import lay_out
from describe_batch.reader.lines import LineReader, PageText
from describe_batch.reader.networks import Networks
from describe_batch.settings import ImageLimits

_MARKS = {"on": "green", "off": "red", "tick": "teal", "cross": "purple"}
_RELATIONS = {
    Relation.NEXT: "blue",
    Relation.CELL: "green",
    Relation.LABEL: "red",
    Relation.CAPTION: "purple",
    Relation.COLUMN: "cyan",
    Relation.CONTROL: "orange",
}


def stages_of(networks: Networks, image: Image.Image) -> Iterator[tuple[str, Image.Image]]:
    page = LineReader(networks, 0).read(np.asarray(image), None, lambda: None)
    yield "1-detection", _detection(page)
    yield "2-recognition", _recognition(page)
    if page.spans:
        yield "3-links", _links(networks, page)
        yield "4-layout", _layout(networks, page)


def _faded(page: PageText, strength: float) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.fromarray(page.pixels)
    image = Image.blend(Image.new("RGB", image.size, "white"), image, strength)
    return image, ImageDraw.Draw(image)


def _detection(page: PageText) -> Image.Image:
    image, pen = _faded(page, 0.6)
    for span in page.spans:
        pen.rectangle(span.box.edges, outline="blue")
    for kind, box, certainty in page.marks:
        pen.rectangle(box.edges, outline=_MARKS[kind], width=2)
        pen.text((box.left, box.bottom), f"{kind} {certainty:.2f}", _MARKS[kind])
    return image


def _recognition(page: PageText) -> Image.Image:
    """Each word in its place, the redder the more it is doubted."""
    image, pen = _faded(page, 0.12)
    for span in page.spans:
        font = ImageFont.load_default(max(min(span.box.height, span.box.width) * 1.25, 6))
        for token in span.tokens:
            colour = round(255 * token.doubt**0.5), 0, 0
            pen.text((token.box.left, span.box.bottom), token.text, colour, font, "ls")
    return image


def _links(networks: Networks, page: PageText) -> Image.Image:
    """The likeliest relation of each pair, but for those that say nothing of a line or column."""
    image, pen = _faded(page, 0.5)
    links = links_of(networks.links, page.pixels, page.spans + spans_of_marks(page.marks))
    for is_sideways, own in (True, links.sideways), (False, links.downwards):
        for first, second, chances in own:
            relation, a, b = Relation(int(np.argmax(chances))), first.box, second.box
            if relation in _RELATIONS and (is_sideways or relation != Relation.NEXT):
                across = a.right, a.centre_y, b.left, b.centre_y
                down = a.left + a.height, a.bottom, b.left + b.height, b.top
                pen.line(across if is_sideways else down, _RELATIONS[relation], 2)
    return image


def _layout(networks: Networks, page: PageText) -> Image.Image:
    image, pen = _faded(page, 0.5)
    for number, block in enumerate(
        lay_out(networks, page.pixels, page.spans, page.marks).blocks, 1
    ):
        pen.rectangle(block.box.grown(2, 2).edges, outline="blue")
        pen.text((block.box.right + 4, block.box.top), f"{number} {block.kind}", "red")
    return image


@click.command(help=__doc__)
@click.argument("image", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(image: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    first_page = Picture(image.read_bytes(), ImageLimits()).first_page()
    for name, drawn in stages_of(Networks(), first_page):
        drawn.save(folder / f"{name}.png")


if __name__ == "__main__":
    main()
