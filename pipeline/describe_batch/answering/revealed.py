"""Find the secrets that a model's reply gives away, where the local reader misread a label."""

from describe_batch.document.fixing import with_fixes
from describe_batch.document.model import Page
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import finding_on, quotable_in
from describe_batch.privacy.secret import MARK, SHORTEST_QUOTED
from describe_batch.records import Answer


def revealed_by(reply: Answer, reading: tuple[Page, ...], masking: Masking) -> set[str]:
    """As the reply spells them, and as the reading does."""
    found = quotable_in(reply, masking)
    if not (reply.fixes and reading):
        return found
    fixed = with_fixes(reading, reply.fixes, may_refuse=False)  # a refused fix tells of one too
    findings = [finding_on(page, masking) for page in fixed.pages]
    masked = {
        (finding.page.number, word.box)
        for finding in findings
        for block in finding.page.blocks
        for word in block.words
        if word.box and MARK.search(word.text)
    }
    spellings = [piece for finding in findings for piece in finding.pieces]
    spellings += (
        word.text
        for page in reading
        for block in page.blocks
        for word in block.words
        if (page.number, word.box) in masked and not MARK.search(word.text)
    )
    return found | {spelling for spelling in spellings if len(spelling) >= SHORTEST_QUOTED}
