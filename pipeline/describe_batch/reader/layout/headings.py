"""Tell headings from other large text, such as a headline figure or a logo."""

from dataclasses import replace

from describe_batch.reader.layout.blocks import Block, is_bolder
from describe_batch.reader.layout.geometry import letter_height

# In heights of the page's usual letters:
_LARGER, _LARGER_IF_BOLD = 1.25, 1.05
_LONGEST = 100  # characters


def with_headings(blocks: list[Block]) -> list[Block]:
    spans = [span for block in blocks for span in block.spans]
    usual, others = letter_height(spans), spans[:: len(spans) // 200 + 1]

    def is_heading(block: Block, following: Block) -> bool:
        line = block.spans[0]
        letters = sum(map(str.isalpha, line.text))
        if block.kind != "text" or len(block.spans) > 1 or len(line.text) > _LONGEST:
            return False
        if letters < 3 or 2 * letters < len(line.text) or line.text.endswith((".", ",", "。")):
            return False
        size = line.box.height / usual
        stands_out = size > _LARGER or (size > _LARGER_IF_BOLD and is_bolder([line], others))
        return stands_out and following.box.bottom > line.box.top

    return [
        replace(block, kind="heading") if following and is_heading(block, following) else block
        for block, following in zip(blocks, [*blocks[1:], None], strict=False)
    ]
