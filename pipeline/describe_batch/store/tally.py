"""How many inputs have each status and cause of failure, and how many cost nothing."""

import json
from collections import Counter
from typing import NamedTuple

from describe_batch.records import Usage
from describe_batch.store.database import Database
from describe_batch.store.rows import PICTURE


class Tally(NamedTuple):
    statuses: Counter[str]
    causes: Counter[str]


def tally(database: Database, *, this_run_only: bool = False) -> Tally:
    inputs = "seen JOIN listed USING (id)" if this_run_only else "listed"
    counts = Tally(Counter(), Counter())
    query = f"SELECT status, cause, count(*) FROM {inputs} GROUP BY 1, 2"
    for status, cause, count in database.execute(query):
        counts.statuses[status] += count
        if cause:
            counts.causes[cause] += count
    return counts


def count_unresolved(database: Database) -> int:
    """The pictures that this run's documents link to and that are not there."""
    count: int = database.value(
        """SELECT count(*) FROM inputs INDEXED BY inputs_of_container
           WHERE container NOT NULL AND cause = 'file_not_found' AND id IN (SELECT id FROM seen)"""
    )
    return count


class Routed(NamedTuple):
    reasons: dict[str, int]
    """How many distinct images were sent, or not sent, for each reason."""
    saved_usd: float | None


def routed(database: Database, *, this_run_only: bool = False) -> Routed:
    inputs = "seen JOIN listed USING (id)" if this_run_only else "listed"
    rows = database.execute(
        f"""SELECT json_extract(body, '$.route_reason') AS reason, count(DISTINCT sha256) AS n,
                   sum(json_extract(body, '$.saved_usd'))
            FROM (SELECT sha256, ocr_job AS job FROM {inputs} WHERE is_routed
                  UNION SELECT sha256, describe_job FROM {inputs} WHERE is_routed)
            JOIN answers USING (sha256, job) WHERE reason NOT NULL GROUP BY 1 ORDER BY n DESC"""
    ).fetchall()
    saved = [usd for *_, usd in rows if usd is not None]
    return Routed({reason: n for reason, n, _ in rows}, round(sum(saved), 6) if saved else None)


class Shared(NamedTuple):
    """Of this run's inputs."""

    duplicates: int
    answered_duplicates: int
    """Those that ask the same and have not failed, and so would have cost a call."""
    reused: int
    """Contents whose answers were all there before the run."""


def shared(database: Database) -> Shared:
    answered = """({0} IS NULL OR EXISTS (
        SELECT 1 FROM answers WHERE sha256 = listed.sha256 AND job = {0} AND outcome != 'retry'))"""
    # Copies are grouped first, so that each content's answers are looked up once.
    (counts,) = database.execute(
        f"""SELECT total(n) - count(DISTINCT picture),
                total(n) FILTER (WHERE is_sound)
                    - count(DISTINCT picture || ifnull(describe_job, '')) FILTER (WHERE is_sound),
                count(DISTINCT picture) FILTER (WHERE is_sound AND is_reused)
            FROM (SELECT {PICTURE} AS picture, describe_job, n, is_sound,
                    {answered.format("ocr_job")} AND {answered.format("describe_job")}
                    AND sha256 NOT IN temp.worked
                    AND sha256 NOT IN (SELECT sha256 FROM requests) AS is_reused
                  FROM (SELECT sha256, ocr_job, describe_job,
                            status != 'failed' AND failure IS NULL AS is_sound, count(*) AS n
                        FROM seen JOIN listed USING (id) WHERE sha256 NOT NULL
                        GROUP BY 1, 2, 3, 4) AS listed
                  LEFT JOIN contents USING (sha256))"""
    )
    return Shared(*map(int, counts))


def usages(database: Database) -> list[Usage]:
    """What each of this run's answered inputs has cost, whenever that was paid."""
    rows = database.execute(
        """SELECT json_extract(o.body, '$.usage'), json_extract(d.body, '$.usage')
           FROM seen JOIN listed AS i USING (id)
           LEFT JOIN answers AS o ON o.sha256 = i.sha256 AND o.job = ocr_job
           LEFT JOIN answers AS d ON d.sha256 = i.sha256 AND d.job = describe_job
           WHERE (ocr_job IS NULL OR json_extract(o.body, '$.revision') NOT NULL)
             AND (describe_job IS NULL OR json_extract(d.body, '$.revision') NOT NULL)"""
    )
    return [sum((Usage(*json.loads(own)) for own in row if own), Usage()) for row in rows]
