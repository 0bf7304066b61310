"""Export whatever a run has achieved, and record the run with it."""

from dataclasses import asdict

from describe_batch.errors import Stopped
from describe_batch.outputs.drafts import Drafts
from describe_batch.outputs.export import export, note_failures, record_run
from describe_batch.outputs.pages import write_pages
from describe_batch.runs.counting import summary_of
from describe_batch.runs.signals import Signals
from describe_batch.runs.summary import Summary
from describe_batch.runs.wiring import Run
from describe_batch.store import history, masks
from describe_batch.store.corrections import follow_sources


def publish(run: Run, stop: Stopped | None, signals: Signals) -> Summary:
    database, settings = run.folder.database, run.plan.settings
    run.rounds.outbox.discard()
    if settings.dry_run:
        with database.transaction():
            note_failures(database, run.number)
        return summary_of(run, stop)
    if run.calls.stopped_backends():
        run.answers.retry_failures(run.calls.faults_of_backends())
    follow_sources(database)
    must_publish = masks.must_publish(database)
    # A wrong key or path leaves the last good export as it is.
    is_fruitless = stop and stop.is_setup_fault and not run.answers.stored
    if is_fruitless and not must_publish and 0 < history.position(database).run == run.number - 1:
        return summary_of(run, stop)
    has_seen_all = run.schedule.is_queue_complete and run.worklist.are_all_identified()
    is_whole = must_publish or has_seen_all
    drafts = Drafts(run.folder.path, run.number)
    with database.durable_transaction():
        try:
            export(database, drafts, run.number, settings.chunk_size, is_whole)
            summary = summary_of(run, stop or signals.received)
            if not (summary.calls or summary.requests_out):
                run.ledger.record(0)
            record_run(database, drafts, asdict(summary))
        except BaseException:
            drafts.discard()
            raise
    drafts.put_in_place()
    write_pages(database, run.folder.path)
    masks.after_publishing(database)
    return summary
