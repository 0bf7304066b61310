"""The change feed, which either brings an index in line with the chunks or says that it cannot."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from describe_batch.errors import SetupError
from describe_batch.settings import cache_folder
from describe_batch.store import history, index
from describe_batch.store.database import Database
from describe_batch.text import digest

_START_AGAIN = "Empty the index, and start again with --since 0."


def cursor_of(database: Database) -> str:
    """The latest run, in a form that no other history of this folder shares."""
    run = history.position(database).run
    mark = history.chunks_mark(database, run)
    return f"{run}-{mark}" if mark else str(run)


def changes(database: Database, since: int | str, folder: str) -> Iterator[dict[str, Any]]:
    """`folder` names the output on this machine, which remembers the runs that it has served."""
    store_id, latest = history.position(database)
    served = cache_folder() / "feeds" / digest(folder, store_id)
    run = _checked_run(database, str(since), latest, served)
    cursor, mark = {"run": latest, "store_id": store_id}, history.chunks_mark(database, latest)
    for id, text, metadata in index.changed_chunks(database, run):
        if metadata is None:
            yield {"op": "delete", "id": id, **cursor}
        else:
            yield {
                "op": "upsert",
                "id": id,
                **cursor,
                "text": text,
                "metadata": json.loads(metadata),
            }
    with suppress(OSError):
        served.mkdir(parents=True, exist_ok=True)
        (served / f"{latest}-{mark or ''}").touch()


def _checked_run(database: Database, since: str, latest: int, served: Path) -> int:
    if not (match := re.fullmatch(r"(-?\d{1,18})(?:-(\w+))?", since.strip())):
        raise SetupError("--since takes a run's number, or the cursor that status gives.")
    run, claimed = int(match[1]), match[2]
    if not run:
        return run
    if (mark := history.chunks_mark(database, run)) is None:
        raise SetupError(
            f"There is no run {run}: the latest is {latest}. The folder may have been rebuilt, "
            f"or restored from an older copy. {_START_AGAIN}"
        )
    followed = {claimed} if claimed else {f.name.partition("-")[2] for f in served.glob(f"{run}-*")}
    if followed - {mark}:
        raise SetupError(
            f"This may not be the run {run} that the index has followed: the folder has been "
            f"restored from an older copy since. {_START_AGAIN}"
        )
    return run
