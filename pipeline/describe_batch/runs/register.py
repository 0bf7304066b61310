"""Compare what the inputs hold with the state: queue what needs work, and drop what has gone."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import anyio

from describe_batch.answering.plan import Plan
from describe_batch.errors import SetupError
from describe_batch.records import Entry, Question
from describe_batch.settings import TASKS
from describe_batch.sources.discover import Discovery, Root
from describe_batch.sources.names import is_url
from describe_batch.store.answers import Job
from describe_batch.store.database import Database
from describe_batch.store.inputs import Inputs, Known, Placement, Task, refuse_repeated_ids
from describe_batch.text import digest

_BATCH = 500
_FEW_VANISHED = 100


class Register:
    def __init__(
        self, database: Database, inputs: Inputs, plan: Plan, discovery: Discovery
    ) -> None:
        self.found = self.queued = self.removed = 0
        self._db, self._inputs, self._plan = database, inputs, plan
        self._discovery, self._output = discovery, Path(discovery.anchor)
        self._columns = lru_cache(1024)(self._question_columns)

    def check(self, root: Root) -> Iterator[Entry]:
        """Refuse a wrong input before anything is stored or paid; else return its entries."""
        if root.is_manifest:
            refuse_repeated_ids(self._db, (e.id for e in root.entries() if e.has_own_id), root.name)
        if root.is_listing and not self._plan.settings.prune:
            self._refuse_namesake(root)
        entries = root.entries()
        first = list(islice(entries, 1))
        if not first and not (self._plan.settings.prune and self._inputs.count_in(root.name)):
            skipped = ", ".join(
                f"{n} {kind}" for kind, n in self._discovery.walk.skipped.most_common(5)
            )
            raise SetupError(
                f"There are no images in {root.name}{f' (skipped: {skipped})' if skipped else ''}. "
                "Check the path, the mount, and --include and --exclude."
            )
        return chain(first, entries)

    async def run(
        self, roots: list[tuple[Root, Iterator[Entry]]], on_batch: Callable[[], None]
    ) -> None:
        before = {root.name: self._inputs.count_in(root.name) for root, _ in roots}
        for root, entries in roots:
            self._inputs.add_root(root.name, self._location(root))
            while batch := await anyio.to_thread.run_sync(list, islice(entries, _BATCH)):
                with self._db.transaction():
                    self._register(root, batch)
                on_batch()
        self._inputs.order_roots(list(before))
        listings = [root for root, _ in roots if root.is_listing]
        for root in listings:
            self._refuse_mass_loss(root, before[root.name])
        for root in listings:
            self.removed += self._inputs.drop_unseen(root.name, root.covers)
        if self._plan.settings.prune and not self._discovery.walk.unreadable:
            self.removed += self._inputs.drop_unseen(None, lambda _: True)

    def _register(self, root: Root, batch: list[Entry]) -> None:
        if not self._inputs.mark_seen([(entry.id, _address(entry)) for entry in batch]):
            batch = [new for entry in batch if (new := self._told_apart(root, entry))]
        known = self._inputs.known([entry.id for entry in batch])
        tasks = []
        for entry in batch:
            was = known.get(entry.id)
            columns, jobs = self._columns(entry.question or self._plan.question)
            self._place(root, entry, was, columns)
            if was is None:
                tasks.append(Task(entry, None, None, False))
                continue
            is_unchanged = (
                bool(entry.fingerprint) and entry.fingerprint == was.fingerprint and not was.failure
            )
            if not (is_unchanged and was.placement[4:] == columns and self._is_settled(jobs, was)):
                tasks.append(Task(entry, was.sha256, was.version, is_unchanged))
        self._inputs.queue(tasks)
        self.found += len(batch)
        self.queued += len(tasks)

    def _place(
        self, root: Root, entry: Entry, was: Known | None, columns: tuple[str | None, ...]
    ) -> None:
        placement = root.name, entry.order, entry.source, entry.metadata, *columns
        if was and was.placement[0] != root.name:
            same_image = was.location == entry.location and was.placement[2] == entry.source
            if not (same_image or self._plan.settings.prune or self._has_gone(was.location)):
                raise SetupError(
                    f"The id {entry.id!r} in {root.name} belongs to another image, from "
                    f"{was.placement[0]}. Rename one, or pass --prune to replace the old rows."
                )
            if not (root.is_listing or root.is_manifest):  # naming one file leaves it in its folder
                placement = *was.placement[:2], entry.source, was.placement[3], *columns
        if not was or was.placement != placement:
            self._db.set("changed", 1)
        elif was.location == entry.location:
            return
        self._inputs.place(entry.id, Placement._make(placement), entry.location)

    def _has_gone(self, location: bytes | None) -> bool:
        return bool(location and not (self._output / os.fsdecode(location)).exists())

    def _question_columns(
        self, question: Question
    ) -> tuple[tuple[str | None, ...], list[Job | None]]:
        jobs = self._plan.jobs(question if question.task in TASKS else self._plan.question)
        ordered = [jobs.get("ocr"), jobs.get("describe")]
        task = question.task if "describe" in jobs and question.task in TASKS else None
        return (task, digest(question), *(job and job.key for job in ordered)), ordered

    def _is_settled(self, jobs: list[Job | None], was: Known) -> bool:
        (ocr, describe), settled = jobs, self._plan.is_settled
        return (not ocr or settled(ocr, *was.answers[:2])) and (
            not describe or settled(describe, *was.answers[2:])
        )

    def _told_apart(self, root: Root, entry: Entry) -> Entry | None:
        """The entry under an id that is free, or None if it is one that has been seen already."""
        ids = [entry.id]
        if root.is_manifest and not entry.has_own_id:
            # An image may be listed under several contexts.
            ids += (
                f"{entry.id}#{digest(entry.question, entry.metadata)}",
                f"{entry.id}#{root.name}:{int(entry.order)}",
            )
        for id in ids:
            if self._inputs.mark_seen([(id, _address(entry))]):
                return entry._replace(id=id)
        if self._inputs.seen_at(entry.id) == _address(entry):
            return None
        raise SetupError(
            f"Two different images would have the id {entry.id!r}. "
            "Rename one, or list them in a manifest with ids."
        )

    def _refuse_namesake(self, root: Root) -> None:
        """Another checkout of a folder has the same images; another folder of its name does not."""
        location, sample = self._inputs.root_sample(root.name)
        if (
            not (location and sample)
            or location == self._location(root)
            or self._has_gone(location)
        ):
            return
        skipped = self._discovery.walk.skipped.copy()
        missing = set(sample).difference(entry.source for entry in root.entries())
        if len(missing) >= len(set(sample)) / 2:
            raise SetupError(
                f"The output already has rows from another input called {root.name}. "
                "Rename one, name the folder that holds both, or pass --prune to replace them."
            )
        self._discovery.walk.skipped = skipped

    def _refuse_mass_loss(self, root: Root, before: int) -> None:
        gone = sum(root.covers(position) for position in self._inputs.unseen(root.name))
        if gone > max(_FEW_VANISHED, before / 2) and not self._plan.settings.prune:
            raise SetupError(
                f"{gone:,} of the {before:,} images in {root.name} have vanished, so their rows "
                "were kept. Check the mount, or pass --prune to drop them."
            )

    def _location(self, root: Root) -> bytes | None:
        is_on_disk = root.is_listing and os.path.isabs(root.address)
        return os.fsencode(os.path.relpath(root.address, self._output)) if is_on_disk else None


def _address(entry: Entry) -> int:
    return hash(entry.source if is_url(entry.address) else entry.address)
