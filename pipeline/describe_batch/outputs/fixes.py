"""Show a local reading with the fixes of the model that described its picture."""

from msgspec.structs import replace

from describe_batch.document.doubts import DOUBTFUL_TEXT, dispute_warnings, doubt_warnings
from describe_batch.document.fixing import with_fixes
from describe_batch.document.model import Page
from describe_batch.outputs.rows import shown_of
from describe_batch.privacy.labels import has_label
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import guarded
from describe_batch.records import LOCAL
from describe_batch.store.answers import whole_answer
from describe_batch.store.database import Database
from describe_batch.store.rows import StoredInput


def fixed(database: Database, stored: StoredInput, masking: Masking) -> StoredInput:
    """The stored reading stays as it is, so another description brings other fixes."""
    job, describing = stored.jobs.get("ocr"), stored.jobs.get("describe")
    described = shown_of(describing) if describing else None
    if not (job and described and described.answer.fixes and (shown := shown_of(job))):
        return stored
    read = whole_answer(database, str(stored.sha256), shown.key)
    if not (read and read.pages and read.backend == LOCAL):
        return stored
    pages, disputes, _ = with_fixes(read.pages, described.answer.fixes)
    others = (warning for warning in read.warnings if warning.code != DOUBTFUL_TEXT)
    warnings = (*others, *doubt_warnings(pages), *dispute_warnings(disputes))
    answer = replace(read, pages=pages, warnings=warnings)
    new = _new_text(read.pages, pages)
    if masking and (has_label(new) or masking.found_in(new)):
        answer = guarded(answer, masking)
    job = job._replace(stand_in=answer) if shown.is_stand_in else job._replace(answer=answer)
    return stored._replace(jobs=stored.jobs | {"ocr": job._replace(has_words=True)})


def _new_text(before: tuple[Page, ...], after: tuple[Page, ...]) -> str:
    old = {block.text for page in before for block in page.blocks}
    return "\n".join(block.text for page in after for block in page.blocks if block.text not in old)
