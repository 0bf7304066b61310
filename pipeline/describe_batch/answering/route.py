"""Decide from an image's local reading whether a model has anything to add."""

from describe_batch.document.model import Sight
from describe_batch.records import Answer, AnswerKind

TEXT_IS_ENOUGH = "text_is_enough"
_SIGHTS: dict[Sight, str] = {
    "picture": "photo",
    "plot": "plot",
    "legend": "plot",
    "drawing": "diagram",
}
_MUCH_DOUBT = 0.12  # of its words


def reason_for(read: Answer, kind: AnswerKind) -> str:
    """Any reason but `TEXT_IS_ENOUGH` sends the image."""
    if read.failure:
        return "unread_script"
    if not read.has_text:
        return "no_text"
    seen = [reason for sight, reason in _SIGHTS.items() if sight in read.sights]
    if seen and kind == "describe":
        return seen[0]
    blocks = [block for page in read.pages or () for block in page.blocks]
    doubts = sum(len(word) > 2 for block in blocks for word in block.doubtful_words)
    is_doubted = doubts > _MUCH_DOUBT * len(read.text.split())
    has_gaps = kind == "ocr" and any(warning.code == "unread_text" for warning in read.warnings)
    return "doubt" if is_doubted or has_gaps else TEXT_IS_ENOUGH
