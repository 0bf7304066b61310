"""Put the parts of a run together."""

from dataclasses import dataclass

from describe_batch.answering.jobs import Jobs
from describe_batch.answering.plan import Plan
from describe_batch.answering.send import CountingSender, LiveSender
from describe_batch.calls.calls import Calls
from describe_batch.cores import usable_cores
from describe_batch.runs.inventory.hiding import Hiding
from describe_batch.runs.inventory.paid import PaidAnswers
from describe_batch.runs.inventory.register import Register
from describe_batch.runs.inventory.unpacking import Unpacker
from describe_batch.runs.output.folder import OutputFolder
from describe_batch.runs.overlay import Overlay
from describe_batch.runs.rounds import Rounds
from describe_batch.runs.schedule import Schedule
from describe_batch.sources.discover import Discovery
from describe_batch.sources.source import Source
from describe_batch.store import history
from describe_batch.store.answers import Answers
from describe_batch.store.inputs import Inputs
from describe_batch.store.worklist import Worklist


@dataclass(frozen=True, kw_only=True)
class Run:
    number: int
    started: float
    """By the monotonic clock."""
    plan: Plan
    overlay: Overlay
    sources: list[Source]
    folder: OutputFolder
    ledger: history.Ledger
    inputs: Inputs
    worklist: Worklist
    answers: Answers
    calls: Calls
    rounds: Rounds
    jobs: Jobs
    hiding: Hiding
    register: Register
    unpacker: Unpacker
    schedule: Schedule


def wired(
    plan: Plan,
    overlay: Overlay,
    discovery: Discovery,
    folder: OutputFolder,
    sources: list[Source],
    started: float,
) -> Run:
    """It stores nothing."""
    database = folder.database
    number, ledger = history.next_run(database), history.Ledger(database)
    inputs, worklist, answers = Inputs(database), Worklist(database), Answers(database, number)
    calls = Calls(plan.settings, ledger.record)
    rounds = Rounds(plan, folder, answers, calls)
    is_dry = plan.settings.dry_run
    sender = CountingSender(calls.budget.total) if is_dry else LiveSender(calls, ledger)
    paid, hiding = PaidAnswers(inputs, answers, plan), Hiding(database, answers)
    jobs = Jobs(plan, answers, sender, rounds.post, hiding.hides_content)
    register = Register(database, worklist, plan, discovery, paid, hiding)
    unpacker = Unpacker(database, register, plan, usable_cores())
    return Run(
        number=number,
        started=started,
        plan=plan,
        overlay=overlay,
        sources=sources,
        folder=folder,
        ledger=ledger,
        inputs=inputs,
        worklist=worklist,
        answers=answers,
        calls=calls,
        rounds=rounds,
        jobs=jobs,
        hiding=hiding,
        register=register,
        unpacker=unpacker,
        schedule=Schedule(plan, inputs, worklist, jobs, calls, paid, unpacker, hiding),
    )
