"""Turn a fault of ours into the failure of one image, for one run."""

import errno
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from describe_batch.errors import DescribeBatchError, TransientError, scrub
from describe_batch.logs import log
from describe_batch.privacy.masking import SECRETS

_OF_THE_DISK = errno.ENOSPC, errno.EDQUOT, errno.EROFS


def internal_error(error: BaseException) -> TransientError:
    """Its message names the exception and where it was raised. The log gets the whole stack."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{'/'.join(PurePath(f.filename).parts[-2:])}:{f.lineno} in {f.name}" for f in frames]
    cause = scrub(SECRETS.text(f"{type(error).__name__}: {error}"))
    log.info("%s, raised through:\n  %s", cause, "\n  ".join(places))
    return TransientError("internal_error", f"{cause} (at {places[-1]})" if places else cause)


@contextmanager
def faults_as_failures() -> Iterator[None]:
    """A fault of the state or its disk would meet every image, so that still ends the run."""
    try:
        yield
    except (DescribeBatchError, sqlite3.Error):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _OF_THE_DISK:
            raise
        raise internal_error(error) from error
