"""Decide from an image's local reading whether a model has anything to add."""

from describe_batch.document.doubts import DOUBTFUL_TEXT
from describe_batch.document.identifiers import is_identifier
from describe_batch.document.model import Sight
from describe_batch.records import Answer, AnswerKind

TEXT_IS_ENOUGH = "text_is_enough"
_SIGHTS: dict[Sight, str] = {
    "picture": "photo",
    "plot": "plot",
    "legend": "plot",
    "drawing": "diagram",
}
_SHORTEST_IDENTIFIER = 4  # letters and digits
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
    words = [word for page in read.pages or () for block in page.blocks for word in block.words]
    doubted = [word.text for word in words if word.is_doubtful and len(word.text) > 2]
    if any(is_identifier(word) and _is_long(word) for word in doubted):
        return "doubtful_identifier"
    has_gaps = any(warning.code in (DOUBTFUL_TEXT, "unread_text") for warning in read.warnings)
    is_doubted = len(doubted) > _MUCH_DOUBT * len(words) or (kind == "ocr" and has_gaps)
    return "doubt" if is_doubted else TEXT_IS_ENOUGH


def _is_long(word: str) -> bool:
    """A few doubtful signs are far more often an icon than a code."""
    return sum(map(str.isalnum, word)) >= _SHORTEST_IDENTIFIER
