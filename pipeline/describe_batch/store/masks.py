"""Bring all that is stored under one masking, keeping the originals apart until they are erased.

New text is masked as it is made. So whatever reads the state sees masked text, and nothing but
this module knows of the originals.
"""

import json
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from describe_batch.document.model import Cover
from describe_batch.privacy.labels import has_label
from describe_batch.privacy.masking import Masking
from describe_batch.privacy.pages import covers_of, guarded, quotable_in
from describe_batch.records import LOCAL, MASKED_REVISION, Answer, Correction
from describe_batch.store.bodies import decode_answer, encode, encode_answer
from describe_batch.store.database import Database
from describe_batch.store.index import rebuild_search
from describe_batch.store.pages import masked_body
from describe_batch.text import digest

_AT_A_TIME = 200  # contents
_MASKED_PARTS = "pages", "warnings", "title", "fields", "fixes"
_HAS_MARK = "instr({}, '[SECRET:')"


class _Column(NamedTuple):
    table: str
    key: str
    name: str
    masked: Callable[[Masking, str], str]

    @property
    def target(self) -> str:
        return f"{self.table}.{self.name}"


class _Stored(NamedTuple):
    job: str
    kind: str
    body: str
    words: bytes | None


def masked_correction(masking: Masking, correction: Correction) -> Correction:
    texts = {name: getattr(correction, name) for name in ("find", "replace", "description")}
    return replace(correction, **{name: masking.text(text) for name, text in texts.items() if text})


_COLUMNS = [
    _Column("inputs", "id", "nearby_text", Masking.text),
    _Column("inputs", "id", "document_title", Masking.text),
    _Column("inputs", "id", "heading", Masking.text),
    _Column("page_copies", "number", "body", masked_body),
    _Column("inputs", "id", "context", Masking.text),
    _Column("inputs", "id", "metadata", Masking.json),
    _Column(
        "corrections",
        "line",
        "body",
        lambda masking, body: encode(
            masked_correction(masking, msgspec.json.decode(body, type=Correction))
        ),
    ),
]


def masking_of(database: Database) -> Masking:
    """The one that all stored text is under."""
    return msgspec.json.decode(database.get("masked_with") or "{}", type=Masking)


def put_under(database: Database, masking: Masking) -> None:
    """It loses nothing."""
    before = masking_of(database)
    if masking == before and not database.get("has_unchecked"):
        return
    with database.transaction():
        _restore_answers(database)
        _restore_columns(database)
        if not masking.covers(before):
            _have_read_again(database)
        if masking:
            _mask_answers(database, masking, keeps_covers=before.covers(masking))
            _mask_columns(database, masking)
            require_publishing(database)
        database.set("masked_with", encode(masking))
        database.set("has_unchecked", 0)
        database.set("changed", 1)


def count_originals(database: Database) -> int:
    count: int = database.value("SELECT count(*) FROM originals")
    return count


def erase_originals(database: Database) -> None:
    """For good. Their traces in the file go with `after_publishing`."""
    with database.transaction():
        database.connection.create_function("masked", 1, masking_of(database).reply)
        replies = database.execute(
            """UPDATE requests
               SET result = json_set(result, '$.text', masked(json_extract(result, '$.text')))
               WHERE json_type(result) = 'object'
                 AND masked(json_extract(result, '$.text')) != json_extract(result, '$.text')"""
        )
        if replies.rowcount + database.execute("DELETE FROM originals").rowcount:
            database.set("needs_purging", 1)


def require_publishing(database: Database) -> None:
    database.set("must_publish", 1)


def must_publish(database: Database) -> bool:
    """Whether the tables may show what is now kept back, and so are written however a run ends."""
    return bool(database.get("must_publish") or database.get("needs_purging"))


def after_publishing(database: Database) -> None:
    """The export has brought chunks and search in line, so erased text can leave the free space."""
    database.set("must_publish", 0)
    if database.get("needs_purging"):
        with database.transaction():
            rebuild_search(database)
        database.compact()
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        database.set("needs_purging", 0)


def _restore_answers(database: Database) -> None:
    """An answer that has been replaced since stays as it is."""
    rows = database.execute(
        """SELECT answers.rowid, body, value, originals.words, masked FROM originals
           JOIN answers ON sha256 = json_extract(key, '$[0]') AND job = json_extract(key, '$[1]')
           WHERE target = 'answers'"""
    )
    for row, body, value, words, masked in rows:
        current, original = decode_answer(body), decode_answer(value, words)
        if digest(current.whole_text) == masked:
            restored = replace(current, **{name: getattr(original, name) for name in _MASKED_PARTS})
            update = "UPDATE answers SET body = ?, words = ? WHERE rowid = ?"
            database.execute(update, (*encode_answer(restored), row))
    database.execute("DELETE FROM originals WHERE target = 'answers'")


def _restore_columns(database: Database) -> None:
    database.connection.create_function("digest", 1, digest)
    for column in _COLUMNS:
        database.execute(
            f"""UPDATE {column.table} SET {column.name} = originals.value FROM originals
                WHERE originals.target = ? AND {column.key} = originals.key
                  AND digest({column.name}) = originals.masked""",
            (column.target,),
        )
        database.execute("DELETE FROM originals WHERE target = ?", (column.target,))


def _have_read_again(database: Database) -> None:
    """What was masked as it was made has no original, but costs nothing to read once more."""
    database.execute(
        f"""UPDATE answers SET revision = ?1, body = json_set(body, '$.revision', ?1)
            WHERE revision GLOB 'reader/*' AND {_HAS_MARK.format("body")}""",
        (MASKED_REVISION,),
    )
    database.execute(
        f"""UPDATE inputs SET opened = json_set(opened, '$.sha256', '') WHERE opened NOT NULL
            AND id IN (
                SELECT container FROM inputs
                WHERE {_HAS_MARK.format("printf('%s%s%s', nearby_text, document_title, heading)")}
                UNION SELECT container FROM page_copies WHERE {_HAS_MARK.format("body")})"""
    )


def _answers_by_content(database: Database) -> Iterator[tuple[str, list[_Stored]]]:
    query = """SELECT sha256, job, kind, body, words FROM answers WHERE sha256 IN (
                   SELECT DISTINCT sha256 FROM answers WHERE sha256 > ? ORDER BY 1 LIMIT ?)
               ORDER BY 1"""
    last = ""
    while rows := database.execute(query, (last, _AT_A_TIME)).fetchall():
        for last, own in groupby(rows, key=lambda row: row[0]):
            yield last, [_Stored(*row[1:]) for row in own]


def _mask_answers(database: Database, masking: Masking, keeps_covers: bool) -> None:
    for sha256, stored in _answers_by_content(database):
        answers = [decode_answer(own.body) for own in stored]
        covers = list[Cover]()
        # Most contents have nothing, which their text shows without their words being unpacked.
        if any(
            a.fields or has_label(a.whole_text) or masking.found_in(a.whole_text) for a in answers
        ):
            answers = [decode_answer(own.body, own.words) for own in stored]
            _mask_content(database, masking, sha256, dict(zip(stored, answers, strict=True)))
            covers = [
                c for a in _readings(stored, answers) for c in covers_of(a.pages or (), masking)
            ]
        if _readings(stored, answers):
            add_covers(database, sha256, covers)
        elif not keeps_covers:  # no stored reading tells where the new kinds stand
            database.execute("UPDATE contents SET covers = NULL WHERE sha256 = ?", (sha256,))


def _readings(stored: list[_Stored], answers: list[Answer]) -> list[Answer]:
    pairs = zip(stored, answers, strict=True)
    return [answer for own, answer in pairs if own.kind == "ocr" and answer.backend == LOCAL]


def _mask_content(
    database: Database, masking: Masking, sha256: str, answers: dict[_Stored, Answer]
) -> None:
    # A description may quote a password without the label that gave it away.
    quoted = {piece for answer in answers.values() for piece in quotable_in(answer, masking)}
    for own, answer in answers.items():
        if (masked := guarded(answer, masking, quoted)) != answer:
            database.execute(
                "INSERT INTO originals VALUES ('answers', ?, ?, ?, ?)",
                (json.dumps([sha256, own.job]), own.body, own.words, digest(masked.whole_text)),
            )
            database.execute(
                "UPDATE answers SET body = ?, words = ? WHERE sha256 = ? AND job = ?",
                (*encode_answer(masked), sha256, own.job),
            )


def add_covers(database: Database, sha256: str, covers: list[Cover]) -> None:
    """Those that it has stay: their secrets may be in no stored text any more."""
    stored = database.value("SELECT covers FROM contents WHERE sha256 = ?", sha256)
    earlier = msgspec.json.decode(stored or "[]", type=list[Cover])
    joined = encode(list(dict.fromkeys([*earlier, *covers])))
    database.execute("UPDATE contents SET covers = ? WHERE sha256 = ?", (joined, sha256))


def _mask_columns(database: Database, masking: Masking) -> None:
    for column in _COLUMNS:
        table, key, name, masked_by = column
        rows = database.execute(f"SELECT {key}, {name} FROM {table} WHERE {name} NOT NULL")
        changes = [(row, old, new) for row, old in rows if (new := masked_by(masking, old)) != old]
        for row, old, new in changes:
            database.execute(
                "INSERT INTO originals VALUES (?, ?, ?, NULL, ?)",
                (column.target, row, old, digest(new)),
            )
            database.execute(f"UPDATE {table} SET {name} = ? WHERE {key} = ?", (new, row))
