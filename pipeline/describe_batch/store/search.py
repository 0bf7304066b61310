"""Find documents: by every word of a query, or by their likeness to a question."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise

from describe_batch.store.database import Database
from describe_batch.store.index import BREAK, spaced

_SAYS_NOTHING = re.compile(
    "a|about|after|all|an|and|any|are|as|at|be|been|before|but|by|can|could|did|do|does|each|for"
    "|from|get|had|has|have|how|i|if|in|into|is|isn|it|its|many|me|much|my|no|not|of|on|or|s|should"
    "|so|t|than|that|the|their|them|then|there|these|they|this|to|was|we|were|what|when|where|which"
    "|who|why|will|with|won|would|you|your"
).fullmatch
_IDENTIFIER = re.compile(r"(?=\S*[\d_]|\S*[a-z][A-Z.]\w)\w[\w./:@-]{2,}\w", re.A)
_MOST_TERMS = 40
_MOST_SCORED = 12_000
_RERANKED = 50
_TEXT_WEIGHT = 1
_LABELS_WEIGHT = 0.8
_SNIPPET_WORDS = 24


@dataclass(frozen=True, kw_only=True)
class Hit:
    id: str
    source: str
    sha256: str
    snippet: str
    page: int = 1
    """Of the image, where the snippet is."""
    document: str | None = None
    document_page: int | None = None


def with_every_word(database: Database, query: str, limit: int) -> list[Hit]:
    """Those whose text has them come first, and then those whose names or surroundings do."""
    if not (phrases := list(filter(None, map(_phrase, query.split())))):
        return []
    numbers = _best(database, "search", " ".join(phrases), limit)
    if len(numbers) < limit:
        numbers += _best(database, "ranked", f"labels: ({' '.join(phrases)})", limit)
    return [_hit(database, number, phrases) for number in dict.fromkeys(numbers)][:limit]


def ranked(database: Database, question: str, limit: int) -> list[Hit]:
    if not (terms := _terms(question)):
        return []
    counts = {term: _count(database, term) for term in terms}
    # A word that most documents have hardly changes the order, and would take most of the time.
    rare, total = list[str](), 0
    for term in sorted(filter(counts.get, terms), key=counts.__getitem__):
        if (total := total + counts[term]) <= _MOST_SCORED:
            rare.append(term)
    common = [term for term in terms if counts[term] and term not in rare]
    anything = " OR ".join(terms)
    narrowings = list(filter(None, [" OR ".join(rare), " ".join(common)])) if common else []
    numbers = list[int]()
    for expression in [*(f"({narrow}) AND ({anything})" for narrow in narrowings), anything]:
        if len(set(numbers)) < limit:
            numbers += _best(database, "ranked", expression, max(limit, _RERANKED))
    identifiers = _IDENTIFIER.findall(question)[:_MOST_TERMS]
    for phrase in filter(None, map(_phrase, identifiers)):
        numbers += _best(database, "ranked", phrase, limit)
    numbers = list(dict.fromkeys(numbers))
    if identifiers:
        numbers.sort(key=lambda number: -_exact_matches(database, number, identifiers))
    return [_hit(database, number, terms) for number in numbers[:limit]]


def _terms(question: str) -> list[str]:
    """Words, identifiers as a whole, and pairs of the characters of scripts without spaces."""
    words, terms = re.findall(r"[^\W_]+", spaced(question).lower()), list[str]()
    for word, following in pairwise([*words, ""]):
        if spaced(word) != word and spaced(following) != following:
            terms.append(f'"{word} {following}"')
        if not _SAYS_NOTHING(word):
            terms.append(f'"{word}"')
    terms = terms or [f'"{word}"' for word in words]
    terms += filter(None, map(_phrase, _IDENTIFIER.findall(question)))
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _phrase(word: str) -> str:
    """It is quoted, so nothing in it is syntax, and its pieces have to stand in a row."""
    pieces = re.findall(r"[^\W_]+", spaced(word))
    return f'"{" ".join(pieces).lower()}"' if pieces else ""


def _count(database: Database, term: str) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM ranked WHERE ranked MATCH ? LIMIT ?)"
    count: int = database.value(query, term, _MOST_SCORED + 1)
    return count


def _best(database: Database, table: str, expression: str, limit: int) -> list[int]:
    """Of very many matches of a question, only the newest are scored."""
    rows = database.execute(
        f"""SELECT number FROM (
                SELECT rowid AS number, bm25({table}, ?, ?) AS score FROM {table}
                WHERE {table} MATCH ? ORDER BY rowid DESC LIMIT ?)
            ORDER BY score, number LIMIT ?""",
        (
            _TEXT_WEIGHT,
            _LABELS_WEIGHT,
            expression,
            _MOST_SCORED if table == "ranked" else -1,
            limit,
        ),
    )
    return [number for (number,) in rows]


def _exact_matches(database: Database, number: int, identifiers: list[str]) -> int:
    text = database.value(
        """SELECT text || ' ' || coalesce(labels, '') FROM documents
           JOIN search ON search.rowid = number WHERE number = ?""",
        number,
    )
    patterns = (rf"(?<![A-Za-z\d]){re.escape(name)}(?![A-Za-z\d])" for name in identifiers)
    return sum(bool(re.search(pattern, text, re.I)) for pattern in patterns)


def _hit(database: Database, number: int, terms: list[str]) -> Hit:
    ((key, first, labels),) = database.execute(
        "SELECT key, input_id, labels FROM documents WHERE number = ?", (number,)
    )
    query = """SELECT text, json_extract(metadata, '$.page') FROM chunks
               WHERE document = ? AND text NOT NULL ORDER BY position"""
    chunks, copies = database.execute(query, (key,)).fetchall(), json.loads(labels or "[]")[:1000]
    passage, copy = (
        _passage(database, texts, terms)
        for texts in ([text for text, _ in chunks], [words for _, words in copies])
    )
    (place, snippet), id = passage or (0, ""), copies[copy[0]][0] if copy else first
    found = database.execute(
        """SELECT id, source, sha256, document, document_page FROM inputs
           WHERE id IN (?1, ?2) ORDER BY id != ?1""",
        (id, first),
    ).fetchall()
    id, source, sha256, document, document_page = found[0] if found else (id, id, None, None, None)
    return Hit(
        id=id,
        source=source,
        sha256=sha256 or key.partition("/")[0],
        snippet=snippet or (copy[1] if copy else " ".join(chunks[0][0].split()[:_SNIPPET_WORDS])),
        page=chunks[place][1],
        document=document,
        document_page=document_page,
    )


def _passage(database: Database, texts: list[str], terms: list[str]) -> tuple[int, str] | None:
    """Which of the texts fits best, and the words around the match."""
    database.execute(
        """CREATE VIRTUAL TABLE IF NOT EXISTS temp.passages
           USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"""
    )
    database.execute("DELETE FROM passages")
    database.executemany(
        "INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(map(spaced, texts))
    )
    best = database.execute(
        """SELECT rowid, snippet(passages, 0, '', '', '…', ?) FROM passages
           WHERE passages MATCH ? ORDER BY rank LIMIT 1""",
        (_SNIPPET_WORDS, " OR ".join(terms)),
    ).fetchall()
    return (best[0][0], " ".join(best[0][1].replace(BREAK, "").split())) if best else None
