"""Run the pixel work on Ray actors. The driver still admits every call and stores every answer."""

import itertools
import logging
import os
import secrets
import site
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from describe_batch.answering.image import Identity
from describe_batch.answering.plan import Plan
from describe_batch.cores import usable_cores
from describe_batch.document.model import Cover, Notice, Reading
from describe_batch.errors import (
    DescribeBatchError,
    SetupError,
    TransientError,
    scrub,
)
from describe_batch.faults import internal_error
from describe_batch.images.upload import Tile, UploadLimits
from describe_batch.protocol import EncodedImage, Reply, Request
from describe_batch.providers.caption import Captions
from describe_batch.providers.choice import Remote
from describe_batch.records import ImageFacts
from describe_batch.runs.runners.local import LocalImage, LocalRunner
from describe_batch.settings import Settings
from describe_batch.sources.load import Loaded

if not os.environ.get("RAY_ADDRESS") and "ray" not in sys.modules:
    # Ray runs code for anyone who can reach it, so a cluster of our own listens on loopback only.
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
try:
    import ray
except ImportError:
    raise SetupError("--runner ray needs the ray extra: pip install '.[ray]'") from None

_REPEATS = 3
_START_SECONDS = 120


class _Worker:
    """One for each core. It keeps the images that the driver has in hand, each under a number."""

    def __init__(
        self, settings: Settings, remotes: Mapping[str, Remote], environment: Mapping[str, str]
    ) -> None:
        os.environ.update(environment)
        self._settings, self._remotes = settings, remotes
        self._runner: LocalRunner | None = None
        self._held: dict[int, tuple[LocalImage | None, AsyncExitStack]] = {}

    async def call(
        self, number: int, address: str | Loaded, known: Identity, method: str, *arguments: Any
    ) -> Any:
        """Errors are returned: raised, they would reach Ray's logs with this call's arguments."""
        try:
            image = await self._image(number, address, known)
            if method == "identity":
                return image and image.identity
            if method == "send":
                arguments = self._remotes[arguments[0]], *arguments[1:]
            return await getattr(image, method)(*arguments)
        except DescribeBatchError as error:
            return error
        except Exception as error:
            return internal_error(error)

    async def release(self, number: int) -> None:
        if held := self._held.pop(number, None):
            await held[1].aclose()

    async def _image(
        self, number: int, address: str | Loaded, known: Identity
    ) -> LocalImage | None:
        if number not in self._held:  # it is new, or this worker has been restarted
            self._runner = self._runner or LocalRunner(self._settings, cores=1)
            stack = AsyncExitStack()
            version = None if known.sha256 else known.version
            self._held[number] = (
                await stack.enter_async_context(self._runner.open(address, version)),
                stack,
            )
        image = self._held[number][0]
        if image and known.sha256 not in ("", image.identity.sha256):
            raise TransientError("file_unreadable", "The image changed while it was being read.")
        return image


class _RemoteImage:
    def __init__(
        self, worker: Any, number: int, address: str | Loaded, version: str | None
    ) -> None:
        self.identity = Identity("", None, version)
        self._worker, self._number, self._address = worker, number, address

    async def facts(self) -> ImageFacts:
        facts: ImageFacts = await self.call("facts")
        return facts

    async def read(self) -> Reading:
        reading: Reading = await self.call("read")
        return reading

    async def pixel_hash(self) -> str:
        pixel_hash: str = await self.call("pixel_hash")
        return pixel_hash

    async def covered(self) -> list[Cover] | None:
        covers: list[Cover] | None = await self.call("covered")
        return covers

    async def caption(self, captions: Captions) -> Reply | None:
        reply: Reply | None = await self.call("caption", captions)
        return reply

    async def tiles(self, limits: UploadLimits) -> tuple[list[Tile], list[Notice]]:
        tiles: tuple[list[Tile], list[Notice]] = await self.call("tiles", limits)
        return tiles

    async def images(
        self, limits: UploadLimits, tiles: Sequence[int], halvings: int
    ) -> tuple[EncodedImage, ...]:
        images: tuple[EncodedImage, ...] = await self.call("images", limits, tiles, halvings)
        return images

    async def send(
        self,
        remote: Remote,
        request: Request,
        limits: UploadLimits,
        tiles: Sequence[int],
        halvings: int,
    ) -> Reply:
        # A paid call must not be repeated behind the budget's back, so `Calls` retries this one.
        reply: Reply = await self.call(
            "send", remote.backend.name, request, limits, tiles, halvings, repeats=0
        )
        return reply

    async def call(self, method: str, *arguments: Any, repeats: int = _REPEATS) -> Any:
        pending = self._worker.call.remote(
            self._number, self._address, self.identity, method, *arguments
        )
        try:
            result = await pending
        except ray.exceptions.RayError as error:
            # Ray's own retries would be used up while the worker is still restarting.
            if await _are_up([self._worker]) and repeats:
                return await self.call(method, *arguments, repeats=repeats - 1)
            raise TransientError(
                "connection_failed", f"A Ray worker was lost ({type(error).__name__})."
            ) from None
        except anyio.get_cancelled_exc_class():
            ray.cancel(pending)
            raise
        if isinstance(result, Exception):
            raise result
        return result


class RayRunner:
    def __init__(self, workers: list[Any]) -> None:
        self.cores = len(workers)
        self._workers = workers
        self._load = Counter(dict.fromkeys(range(len(workers)), 0))
        self._numbers = itertools.count()

    @asynccontextmanager
    async def open(
        self, address: str | Loaded, version: str | None
    ) -> AsyncIterator[_RemoteImage | None]:
        idlest, number = min(self._load, key=self._load.__getitem__), next(self._numbers)
        # A picture from a document is shipped once, however many calls name it.
        shipped: Any = ray.put(address) if isinstance(address, Loaded) else address
        image = _RemoteImage(self._workers[idlest], number, shipped, version)
        self._load[idlest] += 1
        try:
            identity = await image.call("identity")
            image.identity = identity or image.identity
            yield image if identity else None
        finally:
            self._load[idlest] -= 1
            self._workers[idlest].release.remote(number)


@asynccontextmanager
async def ray_runner(plan: Plan) -> AsyncIterator[RayRunner]:
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.enter_context(_connected())
        async with _workers(plan) as workers:
            yield RayRunner(workers)


@asynccontextmanager
async def _workers(plan: Plan) -> AsyncIterator[list[Any]]:
    # Keys travel as an actor's arguments. Ray logs a runtime environment, but not those.
    environment = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    if not os.environ.get("RAY_ADDRESS"):
        environment["HOME"] = str(Path.home())  # where the clouds' credentials are
    arguments = (
        replace(plan.settings, backend="local", ocr_backend="local"),
        plan.remotes,
        environment,
    )
    actor: Any = ray.remote(num_cpus=1, max_restarts=-1, max_concurrency=10_000)(_Worker)
    cores = int(ray.available_resources().get("CPU", 0) or ray.cluster_resources().get("CPU", 1))
    cores = cores if plan.remotes else min(cores, plan.settings.concurrency or cores)
    workers = [actor.remote(*arguments) for _ in range(cores)]
    try:
        if not await _are_up(workers):
            raise SetupError(
                "Ray's workers did not start. Every node needs a free core "
                "and this version of describe-batch."
            )
        yield workers
    finally:
        for worker in workers:
            ray.kill(worker)


@contextmanager
def _connected() -> Iterator[None]:
    address = os.environ.get("RAY_ADDRESS")
    own: dict[str, Any] = {}
    with ExitStack() as stack:
        environment = {"RAY_USAGE_STATS_ENABLED": "0"}
        if not address:
            own = {"num_cpus": usable_cores(), "include_dashboard": False}
            # Otherwise Ray saves a token in the user's home, and logs the path.
            os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
            # Even with its statistics off, a head without this file asks the clouds' metadata
            # addresses where it is running.
            home = stack.enter_context(tempfile.TemporaryDirectory())
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            environment |= {"HOME": home, "PYTHONUSERBASE": site.getuserbase()}
        try:
            with _for_children(environment):
                ray.init(
                    address or "local", logging_level=logging.ERROR, log_to_driver=False, **own
                )
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            message = f"Ray cannot be reached: {scrub(str(error))} Check RAY_ADDRESS."
            raise SetupError(message) from None
        stack.callback(ray.shutdown)
        yield


@contextmanager
def _for_children(environment: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in environment if name in os.environ}
    os.environ.update(environment)
    try:
        yield
    finally:
        for name in environment:
            del os.environ[name]
        os.environ.update(before)


async def _are_up(workers: list[Any]) -> bool:
    """Wait for them to start, or to restart."""
    with suppress(ray.exceptions.RayError), anyio.move_on_after(_START_SECONDS):
        for worker in workers:
            await worker.release.options(max_task_retries=-1).remote(-1)
        return True
    return False
