"""Notice a state that is worse than the one that the folder's tables came from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from describe_batch.errors import StateError
from describe_batch.outputs.drafts import RUN_FILE
from describe_batch.store import history
from describe_batch.store.database import Database
from describe_batch.store.file import STATE_FILE, checked, remove_state
from describe_batch.store.history import Position


class Witness(NamedTuple):
    """What `run.json` says of the state that wrote it."""

    position: Position
    was_paid_for: bool
    remembers: tuple[str, ...] = ()


def witness_in(folder: Path) -> Witness | None:
    """Ask before opening the state: a run records itself there first."""
    try:
        summary = json.loads((folder / RUN_FILE).read_bytes())
        position = Position(summary["store_id"], int(summary["run"]))
        was_paid_for = bool(summary["calls"] or summary["calls_saved"])
        return Witness(position, was_paid_for, tuple(summary.get("remembers", ())))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def refuse_older(database: Database, witness: Witness | None) -> None:
    if not witness or witness.position == history.position_given_up(database):
        return
    found, written = history.position(database), witness.position
    if found.store_id != written.store_id:
        raise StateError(f"{STATE_FILE} is not the one that this folder's tables came from.")
    if found.run < written.run:
        raise StateError(
            f"{STATE_FILE} is an older copy: it ends at run {found.run}, but this folder has "
            f"reached run {written.run}."
        )


def refuse_worse(folder: Path, witness: Witness | None) -> None:
    """It changes nothing. A state that holds only free work may be removed, to start afresh."""
    if (folder / STATE_FILE).exists():
        with checked(folder) as database:
            refuse_older(database, witness)
    elif witness and (witness.was_paid_for or _shows_calls(folder / "results.jsonl")):
        raise StateError(f"{STATE_FILE} is missing, and it held answers that were paid for.")


def _shows_calls(results: Path) -> bool:
    with suppress(OSError, ValueError), results.open("rb") as rows:
        return any(json.loads(row).get("attempts") for row in rows)
    return False


def make_sure_of(folder: Path, accept_state: bool) -> Position | None:
    """Leave a sound state or none, and return how far the folder had come if that is lost."""
    witness = witness_in(folder)
    try:
        refuse_worse(folder, witness)
        if (folder / STATE_FILE).exists():
            return None
    except StateError:
        if not accept_state:
            raise
        if (folder / STATE_FILE).exists() and not sound_position(folder):
            (folder / STATE_FILE).replace(folder / f"{STATE_FILE}.damaged")
            remove_state(folder)
    return witness.position if witness else None


def sound_position(folder: Path) -> Position | None:
    """None if the state is missing or damaged."""
    try:
        with checked(folder) as database:
            return history.position(database)
    except (StateError, FileNotFoundError):
        return None
