"""The package's logger. It has no handler unless a run is verbose, or the host adds one."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("describe_batch")


@contextmanager
def logging_to_stderr(masked: Callable[[str], str]) -> Iterator[None]:
    """Each line passes through `masked`."""

    class Masked(logging.Formatter):
        def formatMessage(self, record: logging.LogRecord) -> str:
            record.message = masked(record.message)
            return super().formatMessage(record)

    handler, level = logging.StreamHandler(), log.level
    handler.setFormatter(Masked("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
