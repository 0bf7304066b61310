"""Turn a queued document into rows for its pictures, opening it only when that is of use."""

import os
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NamedTuple

import anyio
from msgspec.structs import replace

from describe_batch.answering.plan import Plan
from describe_batch.errors import ImageError, TransientError
from describe_batch.faults import faults_as_failures
from describe_batch.logs import log
from describe_batch.records import Failure, Origin, PageCopy, Part
from describe_batch.runs.inventory.needs import Need
from describe_batch.runs.inventory.register import Register
from describe_batch.sources.documents.found import UNRESOLVED
from describe_batch.sources.documents.opening import Fetched, Inner, Opener
from describe_batch.sources.documents.worker import REVISION
from describe_batch.sources.folders import local_fingerprint
from describe_batch.sources.load import Loaded
from describe_batch.store.bodies import decode_failure
from describe_batch.store.containers import Contained, Containers, Opened
from describe_batch.store.database import Database
from describe_batch.store.inputs import Inputs, Known
from describe_batch.store.pages import PageCopies
from describe_batch.store.worklist import Queued

_SEPARATOR = "\x02"
_PLACES = 6
_NONE = "without pictures"


class Unpacked(NamedTuple):
    """A document's picture that needs work."""

    queued: Queued
    content: Loaded
    nearby: str


class Unpacker:
    def __init__(self, database: Database, register: Register, plan: Plan, cores: int) -> None:
        self.removed = 0
        self._containers, self._inputs = Containers(database), Inputs(database)
        self._register, self._copies = register, PageCopies(database)
        self._copies_pages = self._copies.are_wanted
        self._opener = Opener(plan.settings, self._copies_pages)
        self._retries_failed = plan.settings.retry_failed
        self._left_out: dict[str, dict[str, int]] = {}
        # Newer parsers may find more pictures, and an upgrade bills nobody.
        self._reopens_older = plan.settings.refresh or not plan.remotes
        self._open_at_once = anyio.Semaphore(cores)

    @property
    def left_out(self) -> Counter[str]:
        """What this run's documents link to or hold that gives no row, by kind."""
        total = Counter[str]()
        for counts in self._left_out.values():
            total.update(counts)
        return total

    async def pictures(
        self, part: Part, need_of: Callable[[Queued], Need]
    ) -> AsyncGenerator[Unpacked, None]:
        """A fault becomes the document's own row, and its earlier pictures stay."""
        was, opened = self._inputs.known([part.id])[part.id], self._containers.opened(part.id)
        part = part._replace(order=was.placement.position, metadata=was.placement.metadata)
        if opened and opened.left_out:
            self._left_out[part.id] = opened.left_out
        earlier = {picture.id: picture for picture in self._containers.pictures(part.id)}
        if sample := self._register.sample:
            earlier = {id: own for id, own in earlier.items() if part._replace(id=id) in sample}
        with self._containers.transaction():
            waiting = [self._placed_again(part, was, picture) for picture in earlier.values()]
        needs = {need_of(queued) for queued in waiting if queued and not was.failure}
        is_done = self._is_done(part, was, opened) and Need.WORK not in needs and not sample
        if is_done and part.fingerprint and part.fingerprint == was.fingerprint:
            return
        fetched = None
        try:
            async with (
                self._open_at_once,
                self._opener.fetched(part.address, was.version if is_done else None) as fetched,
            ):
                if fetched and not (is_done and opened and fetched.sha256 == opened.sha256):
                    with faults_as_failures():
                        async with aclosing(self._read(part, was, fetched, earlier)) as pictures:
                            async for picture in pictures:
                                yield picture
                    self._inputs.set_content(part.id, None, part.fingerprint, fetched.version)
                elif fetched:
                    failure = decode_failure(was.failure) if was.failure else None
                    self._inputs.set_content(
                        part.id, None, part.fingerprint, fetched.version, failure
                    )
        except ImageError as error:
            log.info("%s failed: %s: %s", part.source, error.code, error.message)
            is_gone = error.code == "file_not_found" and not isinstance(error, TransientError)
            with self._containers.transaction():
                if is_gone:
                    self._drop(list(earlier))
                    self._copies.replace(part.id, [])
                self._inputs.set_content(part.id, None, part.fingerprint, None, Failure.of(error))
                self._containers.set_opened(
                    part.id, Opened(fetched.sha256 if fetched else "", {}, revision=REVISION)
                )

    async def aclose(self) -> None:
        await self._opener.aclose()

    def _is_done(self, part: Part, was: Known, opened: Opened | None) -> bool:
        """Provided that the document's own bytes are the same."""
        if not (opened and opened.sha256) or (opened.revision < REVISION and self._reopens_older):
            return False
        if was.failure and (failure := decode_failure(was.failure)):
            return not (failure.retryable or failure.code == "too_large" or self._retries_failed)
        if self._copies_pages and not opened.has_copies:
            return False
        return all(
            mark and mark == _mark(f"{part.folder}/{link}") for link, mark in opened.links.items()
        )

    async def _read(
        self, part: Part, was: Known, fetched: Fetched, earlier: dict[str, Contained]
    ) -> AsyncGenerator[Unpacked, None]:
        if self._containers.opened(part.id):  # if this is cut short, it has to be done again
            self._containers.set_opened(part.id, Opened("", {}))
        folder, links, gone, number = part.folder or "", dict[str, str | None](), set(earlier), 0
        left_out, copies = Counter[str](), list[PageCopy]()
        async with aclosing(self._opener.pictures(fetched, part.address, folder)) as pictures:
            async for inner in pictures:
                found = inner.found
                if found.link:
                    # A file that is missing may turn up in any of several places.
                    is_missing = (
                        isinstance(inner.content, Failure) or found.left_out == UNRESOLVED.left_out
                    )
                    links[found.link] = None if is_missing else _mark(f"{folder}/{found.link}")
                if found.passed_over:
                    links[found.passed_over] = _mark(f"{folder}/{found.passed_over}")
                if found.copy:
                    copies.append(found.copy)
                elif found.left_out:
                    left_out[found.left_out] += 1
                if not inner.content:
                    continue
                own = _part_of(part, inner.name, number := number + 1)
                if self._register.sample and own not in self._register.sample:
                    continue
                gone.discard(own.id)
                if isinstance(inner.content, Failure):  # a nested document keeps its pictures too
                    gone -= {id for id in gone if id.startswith(f"{own.id}#")}
                queued = self._placed(part, own, was, inner, earlier.get(own.id))
                if queued and isinstance(inner.content, Loaded):
                    words = dict.fromkeys(filter(None, [found.title, *found.nearby.split("\n")]))
                    yield Unpacked(queued, inner.content, "\n".join(words))
        self._left_out[part.id] = counts = dict(left_out) if number or left_out else {_NONE: 1}
        is_here = folder and fetched.path == part.address
        from_own = os.path.relpath(folder, os.path.dirname(part.address)) if is_here else ""
        opened = Opened(fetched.sha256, links, from_own, counts, REVISION, self._copies_pages)
        self._close(part.id, opened, list(gone), copies)

    def _close(self, id: str, opened: Opened, gone: list[str], copies: list[PageCopy]) -> None:
        """After a sample, a document stays one that has to be read again."""
        with self._containers.transaction():
            if self._register.sample:
                opened = replace(opened, sha256="")
            else:
                self._drop(gone)
                self._copies.replace(id, copies)
            self._containers.set_opened(id, opened)

    def _placed(
        self, document: Part, part: Part, was: Known, inner: Inner, before: Contained | None
    ) -> Queued | None:
        sha256 = inner.content.sha256 if isinstance(inner.content, Loaded) else None
        words = (
            text or None for text in (inner.found.nearby, inner.found.title, inner.found.heading)
        )
        origin = Origin(document.source, document.id, inner.found.page, *words)
        with self._containers.transaction():
            queued = self._register.place(was.placement.root, part._replace(fingerprint=sha256))
            if not before or before.origin != origin:
                self._containers.set_origin(part.id, origin)
            if (
                before
                and before.sha256 == sha256
                and before.origin.nearby_text != origin.nearby_text
            ):
                self._containers.mark_description_stale(part.id)
            if isinstance(failure := inner.content, Failure):
                kept = before.sha256 if before and failure.retryable else None
                self._inputs.set_content(part.id, kept, None, None, failure)
            elif queued:  # so that no chunk seems gone while its picture waits for its turn
                self._inputs.set_content(part.id, sha256, sha256, None)
        return queued

    def _placed_again(self, document: Part, was: Known, picture: Contained) -> Queued | None:
        """With whatever has changed around the document, such as its row in a manifest."""
        name, number = picture.id.removeprefix(f"{document.id}#"), int(picture.position[-_PLACES:])
        part = _part_of(document, name, number)._replace(fingerprint=picture.sha256)
        queued = self._register.place(was.placement.root, part)
        if picture.origin.document != document.source:
            self._containers.set_origin(part.id, picture.origin._replace(document=document.source))
        return None if picture.failure and not picture.failure.retryable else queued

    def _drop(self, ids: list[str]) -> None:
        self._containers.drop(ids)
        self.removed += len(ids)


def _part_of(document: Part, name: str, number: int) -> Part:
    order = f"{document.order}{_SEPARATOR}{number:0{_PLACES}}"
    return document.picture(name)._replace(order=order)


def _mark(path: str) -> str | None:
    if "://" in path:
        return None
    return local_fingerprint(path) if os.path.exists(path) else "missing"
