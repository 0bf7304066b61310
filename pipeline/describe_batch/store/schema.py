"""The tables. Append a migration to change them; never edit one that has been released."""

import json

from describe_batch.store.database import Database

_FORMAT_1 = """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
    INSERT INTO meta VALUES ('store_id', lower(hex(randomblob(16)))), ('changed', 1);

    -- `place` orders the INPUTs; `location` leads to one from the output folder.
    CREATE TABLE roots (name TEXT PRIMARY KEY, place INTEGER NOT NULL, location BLOB);

    -- `question` digests task, prompt and context. `status` and `cause` are as last exported.
    CREATE TABLE inputs (
        id TEXT PRIMARY KEY, root TEXT NOT NULL, position TEXT NOT NULL, source TEXT NOT NULL,
        metadata TEXT, task TEXT, question TEXT NOT NULL, ocr_job TEXT, describe_job TEXT,
        location BLOB, fingerprint TEXT, version TEXT, sha256 TEXT, failure TEXT,
        status TEXT NOT NULL DEFAULT 'pending', cause TEXT
    ) WITHOUT ROWID;
    CREATE INDEX inputs_in_order ON inputs (root, position);

    CREATE TABLE contents (
        sha256 TEXT PRIMARY KEY, width INTEGER, height INTEGER, format TEXT, pages INTEGER,
        size_bytes INTEGER
    ) WITHOUT ROWID;

    -- `job` is a digest of what the user chose. `outcome` is good, retry or failed.
    -- A finished tile of an unfinished job is stored under the job `JOB/TILE`.
    CREATE TABLE answers (
        sha256 TEXT NOT NULL, job TEXT NOT NULL, kind TEXT NOT NULL, question TEXT NOT NULL,
        run INTEGER NOT NULL, outcome TEXT NOT NULL, revision TEXT NOT NULL, body TEXT NOT NULL,
        UNIQUE (sha256, job)
    );

    -- One for each distinct content and question that has text. Its rowid is that of `search`.
    CREATE TABLE documents (
        number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, digest TEXT NOT NULL,
        input_id TEXT NOT NULL
    );
    CREATE VIRTUAL TABLE search USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');

    -- A deleted chunk stays, without its text, so the feed can tell of it however late it is asked.
    CREATE TABLE chunks (
        id TEXT NOT NULL UNIQUE, document TEXT NOT NULL, position INTEGER NOT NULL,
        text TEXT, metadata TEXT, changed_in INTEGER NOT NULL
    );
    CREATE INDEX chunks_of_document ON chunks (document, position);

    CREATE TABLE runs (number INTEGER PRIMARY KEY, summary TEXT NOT NULL);
"""

_FORMAT_2 = """
    -- A checksum of the chunks as the run left them, which tells two runs of one number apart.
    ALTER TABLE runs ADD COLUMN chunks_mark TEXT;

    -- One row for each process that has paid for calls, whether or not its run was ever recorded.
    CREATE TABLE spending (process TEXT PRIMARY KEY, cost_usd REAL) WITHOUT ROWID;
    -- Format 1 left killed runs out of its total, but their answers still say what they cost.
    INSERT INTO spending SELECT 'format 1',
        iif(of_answers > coalesce(of_runs, 0) + 1e-9, of_answers, of_runs)
    FROM (SELECT sum(json_extract(summary, '$.cost_usd')) AS of_runs FROM runs),
         (SELECT sum(json_extract(body, '$.usage[3]')) AS of_answers FROM answers
          WHERE job NOT GLOB '*/*');

    -- Whether a manifest ended with a line break, when it was last read to its end.
    ALTER TABLE roots ADD COLUMN ends_line INTEGER;

    -- The device and inode of each subfolder, when it last held anything.
    CREATE TABLE folders (root TEXT, path TEXT, identity TEXT, PRIMARY KEY (root, path))
    WITHOUT ROWID;

    -- Whether the run that last saw the row had --route auto.
    ALTER TABLE inputs ADD COLUMN is_routed INTEGER NOT NULL DEFAULT 0;

    -- A document has a row of its own, with `document` set and no `container`. Once it is open,
    -- `opened` says what it was, and only its pictures, whose `container` is its id, are listed.
    ALTER TABLE inputs ADD COLUMN document TEXT;
    ALTER TABLE inputs ADD COLUMN container TEXT;
    ALTER TABLE inputs ADD COLUMN document_page INTEGER;
    ALTER TABLE inputs ADD COLUMN nearby_text TEXT;
    ALTER TABLE inputs ADD COLUMN opened TEXT;
    CREATE INDEX inputs_of_container ON inputs (container) WHERE container NOT NULL;
    CREATE VIEW listed AS SELECT * FROM inputs WHERE opened IS NULL OR failure NOT NULL;

    -- A manifest row's own context, which is searched.
    ALTER TABLE inputs ADD COLUMN context TEXT;

    -- The places of an image's secrets, as JSON. Null until a run that masks has looked.
    ALTER TABLE contents ADD COLUMN covers TEXT;

    -- The file that the last run was given. `target` is a hash or a source.
    CREATE TABLE corrections (
        line INTEGER PRIMARY KEY, target TEXT NOT NULL, body TEXT NOT NULL,
        has_matched INTEGER NOT NULL DEFAULT 0
    );

    -- For questions. It keeps no text: that is in `search`, and `labels` has what stands around
    -- it, as JSON pairs of an input's id and words.
    ALTER TABLE documents ADD COLUMN labels TEXT;
    CREATE VIRTUAL TABLE ranked USING fts5 (
        text, labels, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
    );
    INSERT INTO ranked (rowid, text, labels) SELECT rowid, text, '' FROM search;

    -- `state` goes from draft, by intent (it may have arrived) and out, to collected.
    -- `name` is the vendor's. `files` are still to be deleted there.
    CREATE TABLE batches (
        token TEXT PRIMARY KEY, state TEXT NOT NULL, backend TEXT NOT NULL, created REAL NOT NULL,
        name TEXT, files TEXT NOT NULL DEFAULT '[]'
    ) WITHOUT ROWID;

    -- One attempt at one tile. It stays, with its `result`, until its job has an answer.
    -- `errand` has what it takes to finish the job without the image.
    CREATE TABLE requests (
        id TEXT NOT NULL UNIQUE, sha256 TEXT NOT NULL, job TEXT NOT NULL, slot TEXT NOT NULL,
        batch TEXT NOT NULL, room INTEGER NOT NULL, worst_usd REAL, errand TEXT NOT NULL,
        result TEXT
    );
    CREATE INDEX requests_of_job ON requests (sha256, job);
    CREATE INDEX requests_of_batch ON requests (batch);

    -- The lines and words of an answer's blocks, compressed. Most readers of `body` need none.
    -- `outcome` may now also be partial: a failure with some text.
    ALTER TABLE answers ADD COLUMN words BLOB;
    UPDATE answers SET body = body_of_format_2(body, kind);
    UPDATE answers SET revision = coalesce(json_extract(body, '$.revision'), ''),
        outcome = iif(outcome = 'failed' AND instr(body, '"kind":"unparsed"'), 'partial', outcome);
    INSERT INTO meta SELECT DISTINCT 'has_paid ' || kind, 1 FROM answers
    WHERE json_extract(body, '$.backend') != 'local';
"""

_FORMAT_3 = """
    -- What a value was before a mask was laid over it, so that it can come back. `target` is a
    -- table and column, `key` names the row, and `masked` is a digest of what took its place.
    CREATE TABLE originals (
        target TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, words BLOB,
        masked TEXT NOT NULL, UNIQUE (target, key)
    );

    -- The contents that each correction's source has named, so that it follows a rename.
    CREATE TABLE corrected (source TEXT, sha256 TEXT, PRIMARY KEY (source, sha256)) WITHOUT ROWID;
    INSERT INTO corrected SELECT source, sha256 FROM inputs
        WHERE sha256 NOT NULL AND source IN (SELECT target FROM corrections)
    UNION SELECT id, sha256 FROM inputs
        WHERE sha256 NOT NULL AND id IN (SELECT target FROM corrections)
    UNION SELECT document, sha256 FROM inputs
        WHERE sha256 NOT NULL AND document IN (SELECT target FROM corrections);

    -- A hash of the decoded picture. Null until a run has decoded it.
    ALTER TABLE contents ADD COLUMN pixels TEXT;
    CREATE INDEX contents_by_pixels ON contents (pixels) WHERE pixels NOT NULL;

    -- Format 2 spelt these in `job`, in `revision` and in `body`.
    ALTER TABLE answers ADD COLUMN is_part INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE answers ADD COLUMN is_spared INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE answers ADD COLUMN has_text INTEGER NOT NULL DEFAULT 0;
    UPDATE answers SET is_part = job GLOB '*/*', has_text = instr(body, '"kind":') > 0;
    UPDATE answers SET is_spared = 1, revision = replace(revision, '/spared', ''),
        body = json_set(
            body, '$.revision', replace(revision, '/spared', ''), '$.is_spared', json('true'))
    WHERE revision GLOB '*/spared' AND json_valid(body);

    -- Of the page that shows a picture.
    ALTER TABLE inputs ADD COLUMN document_title TEXT;
    ALTER TABLE inputs ADD COLUMN heading TEXT;

    -- The key in `documents` of a place that has chunks of its own, as last exported.
    ALTER TABLE inputs ADD COLUMN chunk_set TEXT;

    -- For --write-pages: each text page of a document, and a digest of each file as it was last
    -- written, which is null once the file has been removed.
    CREATE TABLE page_copies (
        number INTEGER PRIMARY KEY, container TEXT NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX page_copies_of_container ON page_copies (container);
    CREATE TABLE page_files (path TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID;

    -- Format 2 also stored `warn` when the flag was forgotten, so that is not taken for a choice.
    INSERT INTO meta SELECT 'remembered', json_object('secrets', value) FROM meta
    WHERE name = 'secrets' AND value != 'warn';
    INSERT INTO meta SELECT 'masked_with', json_object('secrets', json('true'), 'revision', 0)
    FROM meta WHERE name = 'secrets' AND value = 'mask';
    DELETE FROM meta WHERE name = 'secrets';
"""

# Whatever alters a row says so here, and a run that alters none writes no table.
_ALTERATIONS = {
    "answer_put": "INSERT ON answers",
    "answer_altered": "UPDATE ON answers",
    "input_added": "INSERT ON inputs",
    "input_dropped": "DELETE ON inputs",
    "input_altered": """UPDATE ON inputs WHEN
        (old.root, old.position, old.source, old.metadata, old.task, old.question, old.ocr_job,
         old.describe_job, old.is_routed, old.sha256, old.failure,
         old.document_page, old.nearby_text, old.context, old.opened IS NULL) IS NOT
        (new.root, new.position, new.source, new.metadata, new.task, new.question, new.ocr_job,
         new.describe_job, new.is_routed, new.sha256, new.failure,
         new.document_page, new.nearby_text, new.context, new.opened IS NULL)""",
    "roots_reordered": "UPDATE OF place ON roots",
}
_ALTERATIONS_OF_FORMAT_3 = {
    "input_retitled": """UPDATE OF document_title, heading ON inputs
        WHEN (old.document_title, old.heading) IS NOT (new.document_title, new.heading)""",
}
_TRANSCRIPTION_PROMPTS_OF_FORMAT_1 = "baa0d4d5834675da"


def _to_format_1(database: Database) -> None:
    _run(database, _FORMAT_1)


def _to_format_2(database: Database) -> None:
    database.connection.create_function("body_of_format_2", 2, _body_of_format_2)
    _run(database, _FORMAT_2)
    _note_changes(database, _ALTERATIONS)


def _to_format_3(database: Database) -> None:
    _run(database, _FORMAT_3)
    _note_changes(database, _ALTERATIONS_OF_FORMAT_3)


def _note_changes(database: Database, alterations: dict[str, str]) -> None:
    for name, event in alterations.items():
        database.execute(
            f"""CREATE TRIGGER {name} AFTER {event}
                BEGIN UPDATE meta SET value = 1 WHERE name = 'changed' AND NOT value; END"""
        )


def _body_of_format_2(body: str, kind: str) -> str:
    """Each page's text becomes one block. A revision becomes that of whoever answered."""
    answer = json.loads(body)
    del answer["heading"], answer["summary"]
    answer["pages"] = answer["pages"] and [
        {"number": number, "blocks": [{"kind": "unparsed", "text": text}] if text else []}
        for number, text in enumerate(answer["pages"], 1)
    ]
    answer["warnings"] = [warning.partition(": ")[::2] for warning in answer["warnings"]]
    answer["failure"] = answer["failure"] and [*answer["failure"][:2], bool(answer["failure"][2])]
    revision, backend = answer["revision"], answer["backend"]
    if backend == "local" or (revision == "1" and not (backend or answer["model"])):
        answer["revision"] = "reader/1"
    elif revision == "1" and kind == "ocr":  # a model stood in for the reader
        answer["revision"] = _TRANSCRIPTION_PROMPTS_OF_FORMAT_1
    else:
        answer["revision"] = revision.removesuffix("/1")
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))


def _run(database: Database, script: str) -> None:
    # `executescript` would commit the transaction that makes a migration whole or nothing.
    for statement in script.split(";\n"):
        database.execute(statement)


MIGRATIONS = [_to_format_1, _to_format_2, _to_format_3]
