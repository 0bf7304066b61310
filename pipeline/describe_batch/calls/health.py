"""Tell a broken backend from a few bad images, in as few calls as will show it."""

from collections import Counter

import anyio

from describe_batch.errors import BackendError, ImageError
from describe_batch.waiting import Signal

_SCOUTS = 3
_DOUBT_AFTER_JOBS = 6
_DOWN_AFTER_JOBS = 5
_DOWN_AFTER_CALLS = 12
_BLIND_AFTER_JOBS = 3
_REJECTING_AFTER_JOBS = 8
_TRIAL_CALL_SECONDS = 64  # the most throughput that the first calls' head start may cost


class Health:
    """While a backend is unproven or in doubt, only a few jobs call it and the rest wait."""

    def __init__(self, concurrency: int) -> None:
        self.stopped: BackendError | None = None
        self.blamed_for: str | None = None
        """The code of the failures that looked like their images' own, until there were many."""
        self.successes = 0
        self._trial_seconds = min(_TRIAL_CALL_SECONDS / concurrency, 2)
        self._trial_ends: float | None = None
        self._scouts: set[object] = set()
        self._changed = Signal()
        # All since the last success:
        self._failing: set[object] = set()
        self._failed_calls: Counter[str] = Counter()
        self._failed_jobs: Counter[str] = Counter()

    def check(self) -> None:
        if self.stopped:
            raise BackendError(self.stopped.code, self.stopped.message)

    async def turn(self, job: object) -> None:
        self._trial_ends = self._trial_ends or anyio.current_time() + self._trial_seconds
        while not self.stopped and job not in self._scouts:
            trial_left = 0 if self.successes else self._trial_ends - anyio.current_time()
            in_doubt = len(self._failing) >= (_DOUBT_AFTER_JOBS if self.successes else 1)
            if trial_left <= 0 and not in_doubt:
                break
            if len(self._scouts) < _SCOUTS:
                self._scouts.add(job)
            else:
                await (self._changed.wait() if in_doubt else self._changed.wait(trial_left))
        self.check()

    def answered(self) -> None:
        self.successes += 1
        for record in self._failing, self._failed_calls, self._failed_jobs:
            record.clear()
        self._changed.notify()

    def call_failed(self, job: object, error: ImageError) -> None:
        self._failing.add(job)
        self._failed_calls[error.code] += 1

    def job_failed(self, error: ImageError, failed_before: bool) -> None:
        """Raises if the backend is to blame. An image that has failed before proves nothing."""
        if set(self._failed_calls) == {"backend_down"}:
            raise BackendError("backend_down", error.message)
        if failed_before or not self._failing:
            return
        jobs = self._failed_jobs
        jobs[error.code] += 1
        if jobs["image_not_seen"] >= _BLIND_AFTER_JOBS * (3 if self.successes else 1):
            self.blamed_for = "image_not_seen"
            raise BackendError(
                "model_text_only", "The model says again and again that it sees no image."
            )
        if jobs["request_rejected"] >= _REJECTING_AFTER_JOBS and not self.successes:
            self.blamed_for = "request_rejected"
            raise BackendError("bad_parameter", f"Every request is rejected. {error.message}")
        passing = jobs.total() - jobs["image_not_seen"] - jobs["request_rejected"]
        if passing >= _DOWN_AFTER_JOBS and self._failed_calls.total() >= _DOWN_AFTER_CALLS:
            raise BackendError("backend_down", f"Every call fails. {error.message}")

    def job_ended(self, job: object) -> None:
        if job in self._scouts:
            self._scouts.remove(job)
            self._changed.notify()

    def stop(self, error: BackendError) -> None:
        self.stopped = self.stopped or error
        self._changed.notify()
