"""How many inputs have each status, and each cause of failure."""

from collections import Counter
from typing import NamedTuple

from describe_batch.store.database import Database


class Tally(NamedTuple):
    statuses: Counter[str]
    causes: Counter[str]


def tally(database: Database, *, this_run_only: bool = False) -> Tally:
    inputs = "seen JOIN inputs USING (id)" if this_run_only else "inputs"
    counts = Tally(Counter(), Counter())
    query = f"SELECT status, cause, count(*) FROM {inputs} GROUP BY 1, 2"
    for status, cause, count in database.execute(query):
        counts.statuses[status] += count
        if cause:
            counts.causes[cause] += count
    return counts
