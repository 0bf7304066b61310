"""One run, from checking its inputs to exporting whatever it achieved, however it ends."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import anyio

from describe_batch.answering.plan import Plan
from describe_batch.errors import SetupError, scrub
from describe_batch.logs import logging_to_stderr
from describe_batch.privacy.masking import SECRETS
from describe_batch.runs.output.folder import opened_for_a_dry_run, opened_for_a_run
from describe_batch.runs.overlay import Overlay
from describe_batch.runs.publish import publish
from describe_batch.runs.signals import EXIT_CODES, Signals
from describe_batch.runs.summary import Summary
from describe_batch.runs.wiring import wired
from describe_batch.runs.work import OnProgress, Work
from describe_batch.settings import Settings
from describe_batch.sources.discover import Discovery
from describe_batch.store.remembered import with_remembered


async def run_batch(
    inputs: Sequence[str],
    output: str,
    settings: Settings,
    on_progress: OnProgress | None,
    stop_on_signals: bool,
) -> Summary:
    started, signals = time.monotonic(), Signals(stop_on_signals)
    # Both refuse a wrong setting before the folder is touched.
    plan, overlay = Plan(settings), Overlay(settings)
    opened = opened_for_a_dry_run if settings.dry_run else opened_for_a_run
    try:
        with signals.handled(), ExitStack() as stack:
            discovery = Discovery(settings, output, stack)
            sources = discovery.sources(inputs)
            folder = stack.enter_context(opened(output, settings.accept_state))
            plan = Plan(with_remembered(folder.database, settings))
            if settings.verbose:
                stack.enter_context(logging_to_stderr(lambda t: plan.masking.text(SECRETS.text(t))))
            overlay.apply(folder, plan.masking)
            run = wired(plan, overlay, discovery, folder, sources, started)
            checked = [(source, run.register.check(source)) for source in sources]
            signals.defer()
            work = Work(run, signals, on_progress)
            try:
                await work.do(checked)
            finally:
                summary = publish(run, work.stop, signals)
        if (late := signals.received) and not summary.stopped:
            code = EXIT_CODES[late.code]
            return replace(summary, exit_code=code, stopped=late.code, message=late.message)
        return summary
    except OSError as error:
        reason = scrub(error.strerror or str(error))
        raise SetupError(
            f"Reading or writing failed: {reason}. Mend that, then run the same command."
        ) from error
    finally:
        with anyio.CancelScope(shield=True):
            await plan.aclose()
