"""The tables. Append a migration to change them; never edit one that has been released."""

MIGRATIONS = [
    """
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
    """,
]
