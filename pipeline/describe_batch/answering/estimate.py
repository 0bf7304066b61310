"""For --dry-run: count the calls that an image would take, and make none."""

from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.answering.runner import HeldImage
from describe_batch.calls.calls import Calls
from describe_batch.errors import ImageError
from describe_batch.protocol import Reply
from describe_batch.records import Answer, AnswerKind, Question, Usage
from describe_batch.store.answers import Answers

_TYPICAL_OUTPUT = {"describe": 300, "ocr": 500}
_TYPICAL_REFERENCE = 300


class Estimates(Jobs):
    """Give it a throwaway copy of the state: it marks jobs as done so duplicates count once."""

    def __init__(self, plan: Plan, answers: Answers, calls: Calls) -> None:
        super().__init__(plan, answers, calls)
        self._total = calls.budget.total

    async def answer(self, image: HeldImage, question: Question) -> dict[AnswerKind, Answer]:
        sha256, prompts = image.identity.sha256, self._plan.prompts
        for kind, job in self._plan.jobs(question).items():
            if self._is_settled(sha256, job, self._answers.get(sha256, job)):
                continue
            self._answers.put(sha256, job, Answer((), revision=job.revision))
            if not (remote := self._plan.chains[kind][0]):
                continue
            try:
                tiles, _ = await image.tiles(remote.upload_limits)
            except ImageError:
                continue
            prompt = (
                prompts.transcription((1, 1)) if kind == "ocr" else prompts.description(question)
            )
            for tile in tiles:
                tokens_in = remote.input_tokens(
                    prompts.system + prompt, [(tile.width, tile.height)]
                ).likely
                tokens_in += _TYPICAL_REFERENCE * (
                    kind == "describe" and "ocr" in self._plan.chains
                )
                tokens_out = min(_TYPICAL_OUTPUT[kind], remote.room(kind))
                cost = (
                    remote.price.of(Reply("", "stop", tokens_in, tokens_out))
                    if remote.price
                    else None
                )
                self._total.usage += Usage(1, tokens_in, tokens_out, cost)
        return {}
