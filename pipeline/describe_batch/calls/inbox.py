"""Look after the batches that are out: confirm, collect or cancel them, and clear up."""

import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import anyio
import httpx
import tenacity

from describe_batch.calls.budget import most_billed, usage_of
from describe_batch.calls.calls import Calls
from describe_batch.calls.traffic import Traffic
from describe_batch.errors import (
    SETUP_FAULTS,
    BackendError,
    CodedError,
    ImageError,
    Stopped,
    TransientError,
)
from describe_batch.protocol import Reply
from describe_batch.providers.batches.api import (
    BatchApi,
    Declined,
    Ended,
    Intent,
    Result,
    Undecided,
)
from describe_batch.providers.choice import Remote
from describe_batch.providers.http import HttpBackend
from describe_batch.records import Failure, Usage
from describe_batch.settings import CallSettings
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Batch, Batches
from describe_batch.text import clean

_T = TypeVar("_T")
# In seconds:
_SHOWS_WITHIN = 30 * 60  # a vendor's list may lag behind a batch that it has taken
_LONGEST_LIFE = 2 * 86400
_KEPT_BY_VENDORS = 29 * 86400

_LOOKS_IN_VAIN = 5
_GONE = 404, 410
_FULL = re.compile(r"token_limit_exceeded|enqueued|queue|resource.exhausted|\'code\': 8\b", re.I)


class Inbox:
    def __init__(
        self,
        batches: Batches,
        answers: Answers,
        calls: Calls,
        traffic: Traffic,
        settings: CallSettings,
        publish: Callable[[], Awaitable[None]],
    ) -> None:
        self._traffic = traffic
        self._batches, self._answers, self._calls = batches, answers, calls
        self._settings, self._publish = settings, publish
        self._failed_looks = Counter[str]()
        self._masking = answers.masking()
        calls.budget.hold(sum(batch.worst_usd or 0 for batch in batches))

    async def collect(self, remotes: Collection[Remote], is_cancelled: bool = False) -> None:
        """From these backends' servers, and no others."""
        batches = list(self._batches)
        for batch in batches:
            if remote := remote_for(batch, remotes):
                is_first = batch is next(b for b in batches if b.server == batch.server)
                await self._tend(remote, batch, is_first, is_cancelled)
            elif batch.state == "draft":
                self._calls.budget.hold(-self._batches.release(batch.token))

    async def cancel(self) -> None:
        """Ask for all to end. What they have answered is there to collect afterwards."""
        for batch in self._batches.out():
            api = self._api(remote_of(batch))
            try:
                if name := batch.name or await api.find(intent_of(batch), self._known()):
                    await patiently(partial(api.cancel, name), self._settings.retries)
            except (Declined, TransientError, Undecided) as error:
                has_ended = isinstance(error, Declined) and error.status in (400, 409)
                if not has_ended:
                    self._note_unreached(batch, error)

    def is_out_of_reach(self, batch: Batch) -> bool:
        return self._failed_looks[batch.token] >= _LOOKS_IN_VAIN

    async def has_arrived(self, api: BatchApi, batch: Batch) -> bool:
        try:
            name = await api.find(intent_of(batch), self._known())
        except (Declined, TransientError, Undecided) as error:
            return isinstance(error, Undecided)
        return bool(name and self._batches.put(batch._replace(state="out", name=name)))

    async def give_up(self, api: BatchApi, batch: Batch) -> None:
        """Let whatever it has not answered be sent again, and delete its files."""
        self._calls.budget.hold(-self._batches.release(batch.token))
        batch = self._batches.put(batch._replace(state="collected"))
        await self._publish()
        await self._clear_up(api, batch)

    async def delete_strays(self, api: BatchApi, batch: Batch) -> None:
        with suppress(Declined, TransientError):
            for file in await api.uploads(intent_of(batch)):
                await api.delete(file)

    def says_full(self, message: str) -> bool:
        return bool(_FULL.search(message))

    def stop(self, remote: Remote, error: BackendError) -> None:
        self._calls.stop_backend(remote, error)
        self._traffic.jobs_can_go_on()  # its jobs now go to a fallback, or stop the run

    async def _tend(self, remote: Remote, batch: Batch, is_first: bool, is_cancelled: bool) -> None:
        api, retries, ended = self._api(remote), self._settings.retries, None
        try:
            if batch.state == "collected":
                return await self._clear_up(api, batch)
            if batch.state == "draft":
                await self.delete_strays(api, batch)
            if batch.state == "intent":
                batch = await self._confirmed(api, batch, is_cancelled)
            if batch.name:
                ended = await patiently(partial(api.poll, batch.name), retries)
                if not ended:
                    self._failed_looks[batch.token] = 0
                    return None
                await patiently(partial(self._download, remote, api, batch, ended), retries)
                if ended.error and self.says_full(str(ended.error)):
                    self._found_full(batch, is_first)
                batch = batch._replace(files=[*batch.files, *ended.files])
        except (Declined, TransientError, Undecided) as error:
            if isinstance(error, Declined) and error.fault.code == "auth_failed":
                raise Stopped(error.fault.code, f"{remote.name}: {error}") from None
            # Under another project's key it would seem gone too, and be paid for again.
            patience = (0 if ended else _LONGEST_LIFE) if is_cancelled else _KEPT_BY_VENDORS
            is_gone = isinstance(error, Declined) and error.status in _GONE
            if not (is_gone and time.time() - batch.created > patience):
                if not isinstance(error, Undecided):
                    self._failed_looks[batch.token] += 1
                return self._note_unreached(batch, error)
            self._traffic.note("A batch's results are gone, so its requests will be sent again.")
        self._traffic.jobs_can_go_on()
        return await self.give_up(api, batch)

    async def _confirmed(self, api: BatchApi, batch: Batch, is_cancelled: bool) -> Batch:
        """With its name, unless it has not arrived. Raises `Undecided` while it may yet show."""
        find = partial(api.find, intent_of(batch), self._known())
        if name := await patiently(find, self._settings.retries):
            return self._batches.put(batch._replace(state="out", name=name))
        if abs(time.time() - batch.created) < _SHOWS_WITHIN and not is_cancelled:
            raise Undecided(
                f"It is not listed yet. It is sent again if it does not show within "
                f"{_SHOWS_WITHIN / 60:g} minutes, or after status --cancel-batches."
            )
        return batch

    async def _download(self, remote: Remote, api: BatchApi, batch: Batch, ended: Ended) -> None:
        is_same = remote.key == batch.destination.key
        priced = replace(remote, tier="batch") if is_same else remote_of(batch, needs_key=False)
        faults, answered, read = dict[str, BackendError](), 0, 0
        async for result in api.results(str(batch.name), ended):
            outcome = _outcome(remote, result)
            read += 1
            if isinstance(outcome, Reply):
                answered += 1
            if isinstance(outcome, BackendError):
                faults.setdefault(result.id, outcome)
            else:
                self._keep(priced, batch, result.id, outcome)
        if read < ended.succeeded:
            raise TransientError("bad_response", "It has fewer results than its vendor counts.")
        for id, fault in list(faults.items()):
            # The same parameters were taken with other images, so this one is the cause.
            if answered and fault.code == "bad_parameter":
                self._keep(
                    priced, batch, id, ImageError("request_rejected", faults.pop(id).message)
                )
        most = self._batches.most_requests(batch.destination.key)
        if most and answered >= most:  # the queue may have been full of other people's work
            self._batches.set_most_requests(batch.destination.key, 2 * most)
        if ended.error and not self.says_full(str(ended.error)):
            said = _outcome(remote, Result("", 400, {"error": ended.error}))
            code = said.code if isinstance(said, BackendError) else "backend_down"
            faults[""] = BackendError(code, f"A batch failed as a whole. {said}")
        for fault in list(faults.values())[:1]:
            self._traffic.note(f"{batch.destination.name}: {fault}")
            # A fault of another night may have been mended since.
            if is_same and (
                fault.code in SETUP_FAULTS or self._traffic.is_of_this_run(batch.token)
            ):
                self.stop(remote, fault)

    def _found_full(self, batch: Batch, is_first: bool) -> None:
        key = batch.destination.key
        if is_first:  # with nothing ahead of it, it is too large in itself
            self._batches.set_most_requests(key, max(batch.requests // 2, 1))
        if self._traffic.is_of_this_run(batch.token):
            self._traffic.queue_filled(key, "The provider's queue is full.")

    def _keep(self, remote: Remote, batch: Batch, id: str, outcome: Reply | CodedError) -> None:
        if isinstance(outcome, Reply):
            result: Reply | Failure = replace(
                outcome, text=self._masking.reply(clean(outcome.text))
            )
            billed: Reply | None = outcome
        else:
            result = Failure(outcome.code, outcome.message, isinstance(outcome, TransientError))
            billed = outcome.billed
        with self._batches.transaction():
            if request := self._batches.set_result(id, batch.token, result):
                sha256, job, worst = request
                usage = usage_of(remote, billed) if billed else Usage(1)
                self._answers.add_usage(sha256, job, usage)
                self._calls.budget.hold(-(worst or 0))
                spent = most_billed(billed, usage, worst or 0) if billed else 0
                self._calls.budget.collected(usage, spent)
                if worst and spent > worst:
                    self._batches.note_overrun(batch.destination.key, spent / worst)

    async def _clear_up(self, api: BatchApi, batch: Batch) -> None:
        """A file that cannot be reached now is deleted by a later run."""
        is_clear = True
        for file in batch.files:
            try:
                await api.delete(file)
            except (Declined, TransientError) as error:
                is_clear &= not _may_pass(error)
        if is_clear:
            self._batches.forget(batch.token)

    def _note_unreached(self, batch: Batch, error: Exception) -> None:
        self._traffic.note(f"A batch at {batch.destination.name} could not be looked up. {error}")

    def _api(self, remote: Remote) -> BatchApi:
        return remote.batching.batch_api(self._settings.attempt_seconds)

    def _known(self) -> set[str]:
        return {batch.name for batch in self._batches if batch.name}


def intent_of(batch: Batch) -> Intent:
    return Intent(batch.token, batch.created, batch.requests, next(iter(batch.files), None))


def remote_of(batch: Batch, needs_key: bool = True) -> Remote:
    name, entry = batch.destination.name, batch.destination.entry
    return Remote(HttpBackend(name, entry, needs_key), entry, "batch")


async def patiently(action: Callable[[], Awaitable[_T]], retries: int) -> _T:
    """Only for what may safely happen twice."""
    async for attempt in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(retries + 1),
        wait=tenacity.wait_exponential(0.4, max=30),
        sleep=anyio.sleep,
        reraise=True,
    ):
        with attempt:
            result = await action()
    return result


def _may_pass(error: BaseException) -> bool:
    return isinstance(error.fault if isinstance(error, Declined) else error, TransientError)


def remote_for(batch: Batch, remotes: Collection[Remote]) -> Remote | None:
    """Of those at its server, the one that sent it, or else the one that is most like it."""

    def likeness(remote: Remote) -> tuple[bool, bool]:
        sender = batch.destination
        return remote.key == sender.key, remote.entry.api_key_env == sender.entry.api_key_env

    there = (
        r
        for r in remotes
        if (r.entry.provider, getattr(r.backend, "address", None)) == batch.server
    )
    return max(there, key=likeness, default=None)


def _outcome(remote: Remote, result: Result) -> Reply | CodedError:
    try:
        return remote.batching.reply_in(httpx.Response(result.status), result.body)
    except CodedError as error:
        return error
