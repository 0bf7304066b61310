"""Gather requests in files, and submit each file as a batch, never twice."""

import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import anyio

from describe_batch.calls.calls import Calls
from describe_batch.calls.inbox import Inbox, intent_of, patiently
from describe_batch.calls.traffic import Traffic
from describe_batch.errors import BackendError, ImageError, Postponed, SetupError, TransientError
from describe_batch.protocol import Request
from describe_batch.providers.batches.api import BatchApi, Declined
from describe_batch.providers.choice import Remote
from describe_batch.settings import BackendEntry, CallSettings
from describe_batch.store.batches import Batch, Batches, Destination, Slot

_NO_SUCH_API = 404, 405, 501
_TOO_LARGE = 413
_OVER_QUOTA = 429


class _Draft:
    def __init__(self, remote: Remote, api: BatchApi) -> None:
        self.remote, self.api = remote, api
        self.token, self.count = secrets.token_hex(12), 0
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 - it is closed once it is submitted


class Outbox:
    def __init__(
        self,
        batches: Batches,
        calls: Calls,
        inbox: Inbox,
        traffic: Traffic,
        settings: CallSettings,
        publish: Callable[[], Awaitable[None]],
    ) -> None:
        """`publish` makes the state outlast this machine."""
        self._batches, self._calls, self._inbox = batches, calls, inbox
        self._settings, self._publish = settings, publish
        self._traffic = traffic
        self._drafts: dict[str, _Draft] = {}
        self._most_before_halving: dict[str, int | None] = {}
        self._lock = anyio.Lock(fast_acquire=True)

    def check(self, remote: Remote) -> None:
        self._calls.check(remote)
        if self._traffic.is_full(remote.key):
            raise Postponed

    async def add(self, remote: Remote, slot: Slot, request: Request) -> None:
        backend = remote.batching
        async with self._lock:
            body = backend.serialised(request)
            if (draft := self._drafts.get(remote.key)) and not self._has_room(draft, len(body)):
                await self._submit(draft)
            self.check(remote)
            sizes = [(image.width, image.height) for image in request.images]
            tokens = remote.input_tokens(request.text, sizes)
            overrun = self._batches.overrun(remote.key)
            worst = self._calls.budget.set_aside(remote, tokens, request.max_tokens, overrun)
            draft = self._drafts.get(remote.key) or self._opened(remote)
            id = f"{draft.token}-{draft.count}"
            draft.file.write(draft.api.between if draft.count else draft.api.opening)
            draft.file.write(draft.api.entry(id, body))
            draft.count += 1
            self._batches.add_request(id, draft.token, slot, request.max_tokens, worst)

    async def flush(self) -> None:
        async with self._lock:
            for draft in list(self._drafts.values()):
                await self._submit(draft)

    def discard(self) -> None:
        for draft in self._drafts.values():
            draft.file.close()
            self._batches.release(draft.token)
            self._batches.forget(draft.token)
        self._drafts.clear()

    def _opened(self, remote: Remote) -> _Draft:
        backend, chosen = remote.batching, remote.entry
        draft = self._drafts[remote.key] = _Draft(
            remote, backend.batch_api(self._settings.attempt_seconds)
        )
        kept = ("provider", "model", "api_key_env", "price_in", "price_out")
        entry = replace(
            BackendEntry(base_url=backend.address), **{n: getattr(chosen, n) for n in kept}
        )
        self._batches.open(draft.token, Destination(remote.name, remote.key, entry))
        return draft

    def _has_room(self, draft: _Draft, size: int) -> bool:
        most = self._batches.most_requests(draft.remote.key) or draft.api.most_requests
        return draft.count < most and draft.file.tell() + size < draft.api.most_bytes

    async def _submit(self, draft: _Draft) -> None:
        del self._drafts[draft.remote.key]
        batch = next(batch for batch in self._batches if batch.token == draft.token)
        self._traffic.submitted(batch.token)
        with draft.file as file:
            file.write(draft.api.closing)
            file.flush()
            try:
                batch = await self._uploaded(draft, batch)
                batch = self._batches.put(batch._replace(state="intent", created=time.time()))
                await self._publish()
                name = await draft.api.create(intent_of(batch), file)
            except (Declined, TransientError) as error:
                await self._not_confirmed(draft, batch, error)
            else:
                self._batches.put(batch._replace(state="out", name=name))
                self._most_before_halving.pop(draft.remote.key, None)

    async def _uploaded(self, draft: _Draft, batch: Batch) -> Batch:
        async def upload() -> str | None:
            try:
                return await draft.api.upload(intent_of(batch), draft.file)
            except TransientError:
                await self._inbox.delete_strays(draft.api, batch)
                raise

        file = await patiently(upload, self._settings.retries)
        return batch._replace(files=[file] if file else [])

    async def _not_confirmed(
        self, draft: _Draft, batch: Batch, error: Declined | TransientError
    ) -> None:
        remote = draft.remote
        status, fault = (error.status, error.fault) if isinstance(error, Declined) else (0, error)
        is_refused = 400 <= status < 500 or status in _NO_SUCH_API or fault.code == "backend_down"
        if batch.state == "intent" and not (is_refused and status != 408):
            # It may have arrived all the same. If it is not listed yet, a later look decides.
            if not await self._inbox.has_arrived(draft.api, batch):
                self._traffic.queue_filled(remote.key, f"A batch was not confirmed. {fault}")
            return
        await self._inbox.give_up(draft.api, batch)
        if status in _NO_SUCH_API and "model" not in fault.message.lower():
            raise SetupError(
                f"The server of the backend {remote.name} has no batch API ({fault}). "
                "Check --base-url, or leave --tier out."
            )
        is_alone = not any(other.server == batch.server for other in self._batches.out())
        # With nothing of ours ahead of it, a batch is over the queue's quota in itself.
        if batch.requests > 1 and (status == _TOO_LARGE or (status == _OVER_QUOTA and is_alone)):
            most = self._batches.most_requests(remote.key)
            self._most_before_halving.setdefault(remote.key, most)
            self._batches.set_most_requests(remote.key, batch.requests // 2)
            self._traffic.jobs_can_go_on()
            return
        if remote.key in self._most_before_halving:  # it was not the size, then
            self._batches.set_most_requests(remote.key, self._most_before_halving.pop(remote.key))
        if fault.code == "rate_limited" or self._inbox.says_full(fault.message):
            self._traffic.queue_filled(remote.key, f"The provider's queue is full. {fault}")
        else:
            codes: dict[type, str] = {TransientError: "backend_down", ImageError: "bad_parameter"}
            stop = BackendError(codes.get(type(fault), fault.code), fault.message)
            self._inbox.stop(remote, stop)
