"""In a run that names no backend, keep each row on the answer that a model gave for its content."""

from describe_batch.answering.plan import Plan
from describe_batch.records import LOCAL, AnswerKind, Job, Question
from describe_batch.settings import TASKS
from describe_batch.standing import is_local, prompts_revision
from describe_batch.store.answers import Answers
from describe_batch.store.inputs import Inputs, Known, Placement
from describe_batch.store.worklist import Queued
from describe_batch.text import digest


class PaidAnswers:
    def __init__(self, inputs: Inputs, answers: Answers, plan: Plan) -> None:
        self._inputs, self._answers, self._plan = inputs, answers, plan
        for kind, (first, *_) in plan.chains.items():
            if kind not in plan.keeps_paid:
                answers.note_choice(kind, is_local=first.name == LOCAL)
        self._kinds = [kind for kind in plan.keeps_paid if answers.has_any_paid(kind)]
        self._switched = {kind for kind in self._kinds if answers.was_local_chosen(kind)}

    def kept(self, wanted: Placement, was: Known) -> tuple[Placement, list[AnswerKind]]:
        """A row's placement with the paid jobs that it has, and the kinds of those."""
        kinds = list[AnswerKind]()
        for kind in self._kinds:
            key, revision = was.placement.job(kind), was.answer(kind).revision
            if key not in (None, wanted.job(kind)) and not is_local(revision):
                wanted = _with_job(
                    wanted, Job(str(key), kind, was.placement.question, was.placement.task)
                )
                kinds.append(kind)
        return wanted, kinds

    def follow_twins(self, queued: Queued, sha256: str, question: Question) -> None:
        """Once a new content's pixels are known, a model may prove to have answered for them."""
        if self._kinds and sha256 != queued.sha256 and self._answers.twins(sha256):
            for kind in self._kinds:
                self._answers.adopt_paid(sha256, kind)
            self.jobs_left(queued, sha256, question)

    def jobs_left(self, queued: Queued, sha256: str, question: Question) -> list[Job]:
        """Put the row on its content's paid answers, and return the jobs that have none."""
        jobs = dict(self._plan.jobs(question))
        if not self._kinds:
            return list(jobs.values())
        was = self._inputs.known([queued.part.id])[queued.part.id]
        placement = was.placement
        for kind in self._kinds:
            own = jobs[kind]._replace(question=digest(question))
            current = placement.job(kind)
            is_new = sha256 != queued.sha256 and kind not in self._switched
            paid = (
                self._best(sha256, own, current, question) if is_new or current != own.key else None
            )
            placement = _with_job(placement, paid or own)
            if paid:
                del jobs[kind]
        if placement != was.placement:
            self._inputs.place(queued.part.id, placement, was.location)
        return list(jobs.values())

    def _best(self, sha256: str, own: Job, current: str | None, question: Question) -> Job | None:
        fitting = [
            job._replace(task=next((t for t in TASKS if prompts_revision(t) == revision), own.task))
            for job, revision in self._answers.paid_for(sha256, own.kind)
            if job.key == current or job.question in ("", own.question) or question == Question()
        ]
        return min(
            fitting, key=lambda j: (j.key != current, j.question != own.question), default=None
        )


def _with_job(placement: Placement, job: Job) -> Placement:
    if job.kind == "ocr":
        return placement._replace(ocr_job=job.key)
    return placement._replace(task=job.task, question=job.question, describe_job=job.key)
