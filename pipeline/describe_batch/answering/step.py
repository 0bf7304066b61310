"""What the steps of a job's chain have in common."""

from typing import NamedTuple, Protocol

from describe_batch.answering.image import HeldImage
from describe_batch.calls.budget import Meter
from describe_batch.records import Answer, Job, Question
from describe_batch.store.batches import Slot


class Case(NamedTuple):
    """One job on one image."""

    image: HeldImage
    job: Job
    question: Question
    transcription: Answer | None
    """For a description, if the run makes one."""
    meter: Meter
    failed_before: bool
    slot: Slot | None = None
    """What was asked, if the replies are back from a batch and the image is not at hand."""
    is_also_transcribed: bool = False
    """Whether a description's model is to give the transcription too."""

    @property
    def has_pixels(self) -> bool:
        return self.slot is None


class Step(Protocol):
    @property
    def name(self) -> str: ...

    async def answer(self, case: Case) -> Answer:
        """One with a failure sends the job on to the next step, as does a `BackendError`."""
