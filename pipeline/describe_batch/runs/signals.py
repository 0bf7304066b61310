"""SIGINT and SIGTERM, which must not cut an export or a publication short."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from describe_batch.errors import Stopped

EXIT_CODES = {"interrupted": 130, "terminated": 143}
_REASONS: dict[int, str] = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated"}


class Signals:
    """Until there is work to lose, a signal unwinds the run. From then on it is only noted."""

    def __init__(self, is_wanted: bool) -> None:
        self.received: Stopped | None = None
        self._is_on = is_wanted and threading.current_thread() is threading.main_thread()
        self._is_deferring = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        before = self._install()
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def defer(self) -> None:
        """Call it again after starting a library, such as Ray, that installs its own handlers."""
        self._is_deferring = True
        self._install()

    def _install(self) -> dict[int, "signal._HANDLER"]:
        return {number: signal.signal(number, self._note) for number in _REASONS if self._is_on}

    def _note(self, number: int, frame: FrameType | None) -> None:
        reason = _REASONS[number]
        if not self._is_deferring:
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(EXIT_CODES[reason])
        self.received = self.received or Stopped(reason, f"The run was {reason}.")
