"""The rounds of a run that has batches out: collect, go on with what is back, submit, wait."""

from collections.abc import Awaitable, Callable, Iterator

import anyio

from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.calls.calls import Calls
from describe_batch.calls.inbox import Inbox, remote_for, remote_of
from describe_batch.calls.outbox import Outbox
from describe_batch.calls.replay import Post
from describe_batch.calls.traffic import Traffic
from describe_batch.errors import Stopped
from describe_batch.runs.output.folder import OutputFolder
from describe_batch.settings import CallSettings
from describe_batch.store import history
from describe_batch.store.answers import Answers
from describe_batch.store.batches import Batch, Batches

_FIRST_POLL = 0.5  # seconds
_SLOWER = 1.5  # times
_LONGEST_POLL = 60  # seconds
_FRUITLESS_ROUNDS = 4
_POLLS_AFTER_CANCELLING = 6


class Rounds:
    def __init__(self, plan: Plan, folder: OutputFolder, answers: Answers, calls: Calls) -> None:
        self._plan, self._calls = plan, calls
        self._batches, settings = Batches(folder.database), plan.settings
        self._traffic = traffic = Traffic()
        self._inbox = Inbox(self._batches, answers, calls, traffic, settings, folder.publish)
        self.outbox = Outbox(self._batches, calls, self._inbox, traffic, settings, folder.publish)
        self.post = Post(self._batches, self.outbox, settings.retries)

    async def begin(self, jobs: Jobs) -> None:
        await self._collect(jobs)
        self._traffic.round_begun()  # the first round is still to come

    async def _collect(self, jobs: Jobs) -> None:
        if not self._plan.settings.dry_run:
            await self._inbox.collect(self._plan.remotes.values())
        await jobs.finish_batched(self._batches)

    async def go_on(self, jobs: Jobs, do_postponed: Callable[[], Awaitable[None]]) -> None:
        """Submit what the first round has gathered and, with --wait, see it all through."""
        pause, fruitless = _FIRST_POLL, 0
        await self.outbox.flush()
        while fruitless < _FRUITLESS_ROUNDS:
            if self._traffic.has_news:
                self._traffic.round_begun()
                self._calls.retry_budget()  # a batch seldom costs what was set aside for it
                await do_postponed()
                await self.outbox.flush()
                continue
            is_worth_it = not all(map(self._inbox.is_out_of_reach, self._ours()))
            if not (self._plan.settings.wait and is_worth_it) or self._plan.settings.dry_run:
                return
            await anyio.sleep(pause)
            before = self._calls.budget.total.usage
            await self._collect(jobs)
            if self._traffic.has_news:
                is_fruitful = self._calls.budget.total.usage != before
                fruitless = 0 if is_fruitful else fruitless + 1
                if is_fruitful:
                    self._traffic.queues_moved()
            pause = _FIRST_POLL if self._traffic.has_news else min(pause * _SLOWER, _LONGEST_POLL)

    def stop(self, has_postponed: bool) -> Stopped | None:
        """Why the run is not complete, if batches are the reason."""
        if self._plan.settings.dry_run or not (self._ours() or has_postponed):
            return None
        out = self._batches.out()
        said = f"{sum(b.requests for b in out):,} request(s) are out in {len(out)} batch(es)."
        said = said if out else "Some requests have yet to get into a batch."
        return Stopped("batch", f"{said} Run the same command later to go on.")

    def notes(self) -> Iterator[str]:
        yield from self._traffic.notes
        if others := len(self._batches.out()) - len(self._ours()):
            yield f"{others} batch(es) are out at a backend not named here; see status."

    def _ours(self) -> list[Batch]:
        remotes = self._plan.remotes.values()
        return [batch for batch in self._batches.out() if remote_for(batch, remotes)]


async def cancel_batches(folder: OutputFolder) -> list[str]:
    """Returns notes on those that could not be reached. A later run judges what they answered."""
    database, settings = folder.database, CallSettings()
    batches, answers = Batches(database), Answers(database, history.next_run(database))
    calls = Calls(settings, history.Ledger(database).record)
    inbox = Inbox(batches, answers, calls, traffic := Traffic(), settings, folder.publish)
    remotes = [remote_of(batch) for batch in batches.out()]
    await inbox.cancel()
    for number in range(_POLLS_AFTER_CANCELLING):
        await inbox.collect(remotes, is_cancelled=True)
        if not batches.out():
            break
        await anyio.sleep(_FIRST_POLL * _SLOWER**number)
    return traffic.notes
