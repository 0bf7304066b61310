"""Health, pace and budget, each by itself."""

from contextlib import suppress
from types import SimpleNamespace

import anyio
import pytest

from describe_batch import BackendEntry, BackendError, ImageError, Reply, TransientError
from describe_batch.calls.budget import Budget, Meter
from describe_batch.calls.health import Health
from describe_batch.calls.pace import Pace
from describe_batch.errors import Stopped
from describe_batch.providers.choice import Remote
from describe_batch.providers.tokens import InputTokens

pytestmark = pytest.mark.anyio
A_DOLLAR_A_TOKEN = Remote(
    SimpleNamespace(name="b", model="m"), BackendEntry(price_in=1e6, price_out=1e6)
)


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def started(group, count, work):
    for number in range(count):
        group.start_soon(work, number)
    await anyio.wait_all_tasks_blocked()


async def test_an_unproven_backend_gets_three_calls_until_one_is_answered():
    health, admitted = Health(8), []

    async def call(job):
        await health.turn(job)
        admitted.append(job)

    health.call_failed("first", ImageError("server_error", ""))
    async with anyio.create_task_group() as group:
        await started(group, 8, call)
        assert len(admitted) == 3
        health.answered()
    assert len(admitted) == 8


@pytest.mark.parametrize(
    ("code", "jobs", "verdict"),
    [
        ("image_not_seen", 3, "model_text_only"),
        ("request_rejected", 8, "bad_parameter"),
        ("timeout", 12, "backend_down"),
    ],
)
def test_a_backend_is_blamed_only_after_enough_new_images_fail(code, jobs, verdict):
    health, error = Health(8), ImageError(code, "")
    for job in range(jobs - 1):
        health.call_failed(job, error)
        health.job_failed(error, failed_before=False)
    health.call_failed("one more", error)
    health.job_failed(error, failed_before=True)
    with pytest.raises(BackendError) as blamed:
        health.job_failed(error, failed_before=False)
    assert blamed.value.code == verdict


async def test_one_rate_limit_narrows_the_way_and_successes_widen_it_again():
    pace = Pace(10, None, None)

    async def width():
        inside, done = [], anyio.Event()

        async def call(number):
            async with pace.turn(1, lambda: None):
                inside.append(number)
                await done.wait()

        async with anyio.create_task_group() as group:
            await started(group, 20, call)
            count = len(inside)
            done.set()
        return count

    with suppress(TransientError):
        async with pace.turn(1, lambda: None):
            raise TransientError("rate_limited", "", retry_after=0)
    assert [await width(), await width()] == [2, 10]


async def spend(budget, outcome):
    """A call that can cost $30 at the most."""
    async with budget.call(
        A_DOLLAR_A_TOKEN, InputTokens(10, 10), 20, Meter(), lambda: None
    ) as receipt:
        receipt.reply = await outcome()


@pytest.mark.parametrize(
    ("outcome", "calls"),
    [
        (Reply("", "stop", 10, 0), 8),
        (Reply("", "stop", 10, None), 3),
        (Reply(""), 3),
        (Reply("", "stop", 30, 20), 2),
        (Reply("", "stop", 10, 10, cost_usd=45), 1),
        (TransientError("timeout", ""), 3),
        (TransientError("server_error", ""), 20),
    ],
)
async def test_a_budget_counts_the_worst_where_it_cannot_know(outcome, calls):
    budget = Budget(100, lambda cost: None)

    async def answer():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    for _ in range(20):
        with suppress(TransientError, Stopped):
            await spend(budget, answer)
    assert budget.total.usage.attempts == calls


async def test_calls_in_flight_count_and_every_cost_is_recorded_as_it_comes():
    recorded, in_flight, done = [], [], anyio.Event()
    budget = Budget(100, recorded.append)

    async def answer():
        in_flight.append(True)
        if recorded:
            await done.wait()
        return Reply("", "stop", 1, 1)

    await spend(budget, answer)
    async with anyio.create_task_group() as group:
        await started(group, 5, lambda _: spend(budget, answer))
        assert len(in_flight) == 1 + 3
        done.set()
    assert recorded == [2, 4, 6, 8, 10, 12]
