"""Take the secrets out of a state that was written without masking, and out of its free space."""

from itertools import groupby

from describe_batch.privacy.pages import covers_of, finding_on, guarded
from describe_batch.privacy.secrets import masked, masked_json
from describe_batch.records import LOCAL
from describe_batch.store.bodies import decode_answer, encode, encode_answer
from describe_batch.store.database import Database
from describe_batch.store.index import rebuild_search

_AT_A_TIME = 200


def choose_mode(database: Database, mode: str) -> None:
    if mode == (database.get("secrets") or "warn"):
        return
    with database.transaction():
        database.set("secrets", mode)
        database.set("changed", 1)
        if mode == "mask":
            _mask_answers(database)
            _mask_the_rest(database)
            database.set("needs_purging", 1)


def needs_purging(database: Database) -> bool:
    return bool(database.get("needs_purging"))


def purge(database: Database) -> None:
    """Call it after an export, which brings the chunks and the search in line."""
    with database.transaction():
        rebuild_search(database)
    database.compact()
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    database.set("needs_purging", 0)


def _mask_answers(database: Database) -> None:
    query = """SELECT sha256, rowid, kind, body, words FROM answers WHERE sha256 IN (
                   SELECT DISTINCT sha256 FROM answers WHERE sha256 > ? ORDER BY 1 LIMIT ?)
               ORDER BY 1"""
    last = ""
    while rows := database.execute(query, (last, _AT_A_TIME)).fetchall():
        for last, own in groupby(rows, key=lambda row: row[0]):
            answers = [(row, kind, decode_answer(*stored)) for _, row, kind, *stored in own]
            # A description may quote a password without the label that gave it away.
            pages = (page for *_, answer in answers for page in answer.pages or ())
            findings = [finding for finding in map(finding_on, pages) if finding.kinds]
            pieces = {piece for finding in findings for piece in finding.pieces if len(piece) > 5}
            read = [a for _, kind, a in answers if kind == "ocr" and a.backend == LOCAL]
            if read:
                covers = encode([cover for a in read for cover in covers_of(a.pages or ())])
                update = "UPDATE contents SET covers = coalesce(covers, ?) WHERE sha256 = ?"
                database.execute(update, (covers, last))
            for row, _, answer in answers if findings else ():
                update = "UPDATE answers SET body = ?, words = ? WHERE rowid = ?"
                database.execute(update, (*encode_answer(guarded(answer, True, pieces)), row))


def _mask_the_rest(database: Database) -> None:
    for function in masked, masked_json:
        database.connection.create_function(function.__name__, 1, function)
    for column, name in (
        ("nearby_text", "masked"),
        ("context", "masked"),
        ("metadata", "masked_json"),
    ):
        database.execute(f"UPDATE inputs SET {column} = {name}({column}) WHERE {column} NOT NULL")
    database.execute(
        """UPDATE requests
           SET result = json_set(result, '$.text', masked(json_extract(result, '$.text')))
           WHERE json_type(result) = 'object'"""
    )
