"""Compare what the inputs hold with the state: queue what needs work, and drop what has gone."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

import anyio

from describe_batch.answering.plan import Plan
from describe_batch.errors import SetupError
from describe_batch.records import AnswerKind, Job, Origin, Part, Question
from describe_batch.runs.inventory.hiding import Hiding
from describe_batch.runs.inventory.needs import Need, need_of
from describe_batch.runs.inventory.paid import PaidAnswers
from describe_batch.runs.inventory.removal import Removal
from describe_batch.runs.inventory.sampling import Sample
from describe_batch.settings import TASKS
from describe_batch.sources.discover import Discovery
from describe_batch.sources.names import hint_for_skipped, is_document
from describe_batch.sources.source import Source, as_one_of_several
from describe_batch.standing import standing_of
from describe_batch.store.containers import Containers
from describe_batch.store.database import Database
from describe_batch.store.inputs import Inputs, Known, Placement
from describe_batch.store.worklist import Queued, Worklist
from describe_batch.text import digest
from describe_batch.urls import is_url, without_signatures

_BATCH = 500
_KINDS: tuple[AnswerKind, ...] = ("ocr", "describe")
_Columns = tuple[str | None, str, str | None, str | None, bool]


class Register:
    def __init__(
        self,
        database: Database,
        worklist: Worklist,
        plan: Plan,
        discovery: Discovery,
        paid: PaidAnswers,
        hiding: Hiding,
    ) -> None:
        self.found = self.queued = 0
        self._db, self._inputs, self._worklist = database, Inputs(database), worklist
        self._plan, self._paid, self._hiding = plan, paid, hiding
        self.removal = Removal(self._inputs, discovery.filters, plan.settings.prune)
        self.sample = Sample(database, plan.settings, hiding) if plan.settings.sample else None
        self._sharing_ids = set[str]()
        self._holds_files = False
        self._output = Path(discovery.anchor)
        self._columns = lru_cache(1024)(self._question_columns)
        self._stands = lru_cache(1024)(
            lambda state, task: standing_of(state, task, plan.settings).is_settled
        )

    def check(self, source: Source) -> Iterator[Part]:
        """Refuse a wrong input before anything is stored or paid; else return its parts."""
        if source.is_manifest:
            own_ids = (part.id for part in self._noting_documents(source) if part.has_own_id)
            if self._worklist.count_own_ids(source.name, own_ids):
                self._sharing_ids.add(source.name)
        elif source.walk.takes_documents if source.walk else is_document(source.address):
            self._hold_files()
        if source.is_listing and not self._plan.settings.prune:
            self._refuse_namesake(source)
        parts = source.parts()
        first = list(islice(parts, 1))
        may_be_emptied = self._plan.settings.prune and source.ends_line
        if not first and not (may_be_emptied and self._inputs.count_in(source.name)):
            counts = source.skipped.most_common(5)
            skipped = ", ".join(f"{count} {kind}" for kind, count in counts)
            hint = hint_for_skipped(source.skipped)
            raise SetupError(
                f"There are no images in {source.name}{f' (skipped: {skipped})' if skipped else ''}"
                f". Check the path, the mount, and --include and --exclude.{hint}"
            )
        return chain(first, parts)

    def _noting_documents(self, manifest: Source) -> Iterator[Part]:
        for part in manifest.parts():
            if part.folder is not None:
                self._hold_files()
            yield part

    def _hold_files(self) -> None:
        """A picture is described once, so a page's words must come before its bare file does."""
        self._holds_files = bool(self._plan.remotes)

    async def run(
        self, sources: list[tuple[Source, Iterator[Part]]], on_batch: Callable[[], None]
    ) -> None:
        if self.sample:
            await self._run_sample(self.sample, sources)
            return
        before = {source.name: self._inputs.count_in(source.name) for source, _ in sources}
        for source, parts in sources:
            self._inputs.add_root(source.name, self._location(source))
            last: list[Part] = []
            while batch := await anyio.to_thread.run_sync(list, islice(parts, _BATCH)):
                batch = [self._with_own_id(source, part) for part in batch]
                if not source.ends_line:
                    batch, last = last + batch[:-1], batch[-1:]
                self._commit(source, batch)
                on_batch()
            # Half a row would be paid for, and would take the place of the whole one.
            is_cut = last and self.removal.is_cut_short(source, last[0], self._has_changed(last[0]))
            self._commit(source, [] if is_cut else last)
        self._inputs.order_roots(list(before))
        self.removal.drop_what_has_gone([source for source, _ in sources], before)

    async def _run_sample(
        self, sample: Sample, sources: list[tuple[Source, Iterator[Part]]]
    ) -> None:
        """No other row is touched, and none is dropped."""

        def chosen(source: Source) -> list[Part]:
            first: dict[str, Part] = {}
            for part in source.parts():
                if (own := self._with_own_id(source, part)) in sample:
                    first.setdefault(own.id, own)
            return list(first.values())

        await sample.draw(self._with_own_id(s, part) for s, parts in sources for part in parts)
        for source, _ in sources:
            self._inputs.add_root(source.name, self._location(source))
            self._commit(source, await anyio.to_thread.run_sync(chosen, source))

    def _with_own_id(self, source: Source, part: Part) -> Part:
        if source.name in self._sharing_ids and self._worklist.is_shared(source.name, part.id):
            return as_one_of_several(part)
        return part

    def _commit(self, source: Source, batch: list[Part]) -> None:
        with self._db.transaction():
            self._register(source, batch)
            if source.walk:
                self._inputs.note_folders(source.name, source.walk.filled)
                source.walk.filled.clear()

    def _unsigned(self, part: Part) -> Part:
        """A new signature in a row's text is no new question, but one that was paid for stays."""
        if not (asked := part.question):
            return part
        unsigned = Question(asked.task, *(text and without_signatures(text) for text in asked[1:]))
        if unsigned == asked or self._inputs.was_asked(digest(asked)):
            return part
        return part._replace(question=unsigned)

    def _has_changed(self, part: Part) -> bool | None:
        if not (was := self._inputs.known([part.id]).get(part.id)):
            return None
        question = digest(self._unsigned(part).question)
        stored = was.placement
        return (stored.source, stored.metadata, stored.question) != (
            part.source,
            self._beside(part, was)[0],
            question,
        )

    def _register(self, source: Source, batch: list[Part]) -> None:
        if not self._worklist.mark_seen([(part.id, _address(part)) for part in batch]):
            batch = [new for part in batch if (new := self._told_apart(source, part))]
        known = self._inputs.known([part.id for part in batch])
        waiting = []
        for part in batch:
            queued = self._queued(source, part, was := known.get(part.id))
            if part.folder is not None:  # only its pictures can tell whether it needs work
                queued = Queued(self._unsigned(part), None, None, False)
                if not was or was.placement.source != part.source:
                    Containers(self._db).set_origin(part.id, Origin(part.source))
            if queued:
                waiting.append(queued)
                self._hiding.consider(queued)
        if self._holds_files:
            self._worklist.hold([task for task in waiting if task.part.folder is None])
            self._worklist.queue([task for task in waiting if task.part.folder is not None])
        else:
            self._worklist.queue(waiting)
        self.found += len(batch)
        self.queued += len(waiting)

    def place(self, root: str, picture: Part) -> Queued | None:
        """Give a document's picture its row, and return its task unless it is settled."""
        self._worklist.mark_seen([(picture.id, 0)])
        was = self._inputs.known([picture.id]).get(picture.id)
        return self._queued(Source(root, "", lambda: iter(())), picture, was, is_inner=True)

    def _queued(
        self, source: Source, part: Part, was: Known | None, is_inner: bool = False
    ) -> Queued | None:
        part = self._unsigned(part)
        columns, jobs = self._columns(part.question or self._plan.question)
        metadata, context = self._beside(part, was)
        placement = Placement(source.name, part.order, part.source, metadata, *columns, context)
        if was is None:
            self._inputs.place(part.id, placement, part.location)
            return Queued(part, None, None, False)
        placement, kept = self._paid.kept(placement, was)
        if was.placement.root != source.name and not is_inner:
            placement = self._moved(source, part, was, placement)
        is_in_place = was.placement == placement
        if not is_in_place or was.location != part.location:
            self._inputs.place(part.id, placement, part.location)
        is_unchanged = bool(
            part.fingerprint and part.fingerprint == was.fingerprint and not was.failure
        )
        asks_the_same = is_in_place or was.placement.asks_the_same_as(placement)
        is_settled = asks_the_same and self._is_settled(jobs, was, kept)
        if need_of(is_unchanged=is_unchanged, is_settled=is_settled) is Need.NOTHING:
            return None
        return Queued(part, was.sha256, was.version, is_unchanged)

    def _beside(self, part: Part, was: Known | None) -> tuple[str | None, str | None]:
        """Its metadata and its own context, as they are stored."""
        context = part.question.context if part.question else None
        context = (
            without_signatures(context)
            if context and context != self._plan.question.context
            else None
        )
        stored = was and (was.placement.metadata, was.placement.context)
        masking = self._plan.masking
        if stored == (part.metadata, context) or not masking:  # what is stored has been searched
            return part.metadata, context
        return part.metadata and masking.json(part.metadata), context and masking.text(context)

    def _moved(self, source: Source, part: Part, was: Known, placement: Placement) -> Placement:
        """For a row that another input has brought."""
        old = was.placement
        same_image = was.location == part.location and old.source == part.source
        if not (same_image or self._plan.settings.prune or self._has_gone(was.location)):
            raise SetupError(
                f"The id {part.id!r} in {source.name} belongs to another image, from "
                f"{old.root}. Rename one, or pass --prune to replace the old rows."
            )
        if source.is_listing or source.is_manifest:
            return placement
        # Naming one file leaves it in its folder.
        return placement._replace(root=old.root, position=old.position, metadata=old.metadata)

    def _has_gone(self, location: bytes | None) -> bool:
        return bool(location and not (self._output / os.fsdecode(location)).exists())

    def _question_columns(self, question: Question) -> tuple[_Columns, list[Job]]:
        jobs = self._plan.jobs(question if question.task in TASKS else self._plan.question)
        ocr, describe = (jobs[kind].key if kind in jobs else None for kind in _KINDS)
        task = question.task if describe and question.task in TASKS else None
        return (task, digest(question), ocr, describe, self._plan.is_routed), list(jobs.values())

    def _is_settled(self, jobs: list[Job], was: Known, kept: list[AnswerKind]) -> bool:
        for job in jobs:
            state = was.answer(job.kind)
            if job.kind in kept:
                if state.outcome not in ("good", "partial"):
                    return False
            elif not self._stands(state, job.task):
                return False
        return True

    def _told_apart(self, source: Source, part: Part) -> Part | None:
        """The part under an id that is free, or None if it is one that has been seen already."""
        ids = [part.id]
        if source.is_manifest and not part.has_own_id:
            # An image may be listed under several contexts.
            ids += (
                f"{part.id}#{digest(self._unsigned(part).question, part.metadata)}",
                f"{part.id}#{source.name}:{part.order.lstrip('0')}",
            )
        for id in ids:
            if self._worklist.mark_seen([(id, _address(part))]):
                return part._replace(id=id)
        if self._worklist.seen_at(part.id) == _address(part):
            return None
        raise SetupError(
            f"Two different images would have the id {part.id!r}. "
            "Rename one, or list them in a manifest with ids."
        )

    def _refuse_namesake(self, source: Source) -> None:
        """Another checkout of a folder has the same images; another folder of its name does not."""
        location, sample = self._inputs.root_sample(source.name)
        if (
            not (location and sample)
            or location == self._location(source)
            or self._has_gone(location)
        ):
            return
        missing = set(sample).difference(part.source for part in source.parts())
        if len(missing) >= len(set(sample)) / 2:
            raise SetupError(
                f"The output already has rows from another input called {source.name}. "
                "Rename one, name the folder that holds both, or pass --prune to replace them."
            )

    def _location(self, source: Source) -> bytes | None:
        is_on_disk = source.is_listing and os.path.isabs(source.address)
        return os.fsencode(os.path.relpath(source.address, self._output)) if is_on_disk else None


def _address(part: Part) -> int:
    return hash(part.source if is_url(part.address) else part.address)
