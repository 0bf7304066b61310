"""What a run reports, while it goes and when it ends."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Progress:
    found: int
    done: int
    is_total_known: bool


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The content of `run.json`. Counts are of the inputs that this run named."""

    schema_version: int = 1
    run: int
    store_id: str
    exit_code: int
    stopped: str | None = None
    """Why it is not done: batch, budget, deadline, interrupted, terminated, setup or a code."""
    message: str | None = None
    dry_run: bool = False
    """If so, calls, tokens and cost are estimates, and nothing was stored."""

    images: int = 0
    ok: int = 0
    partial: int = 0
    empty: int = 0
    failed: int = 0
    pending: int = 0
    failures_by_cause: dict[str, int] = field(default_factory=dict)
    duplicates: int = 0
    reused: int = 0
    removed: int = 0
    other_rows: int = 0
    skipped: dict[str, int] = field(default_factory=dict)

    calls: int = 0
    calls_saved: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    route_reasons: dict[str, int] = field(default_factory=dict)
    """With `--route auto`: how many distinct images were sent, or not sent, for each reason."""
    route_saved_usd: float | None = None
    """About what those that were not sent would have cost."""
    sample_of: int | None = None
    """With `--sample`: how many distinct images there are."""
    projected_cost_usd: float | None = None
    """What all of them would cost, at the sample's mean."""
    projected_tokens: int | None = None
    requests_out: int = 0
    """In batches."""
    warned: dict[str, int] = field(default_factory=dict)
    """How many rows of the whole folder have each code of warning."""
    secrets_found: int = 0
    """Rows of the whole folder that have the warning `secret_found`."""
    masked: dict[str, int] = field(default_factory=dict)
    """How many rows of the whole folder have had each kind masked."""
    remembers: list[str] = field(default_factory=list)
    """Which of `mask`, `mask_pattern` and `corrections` the folder holds."""
    seconds: float = 0
    notes: list[str] = field(default_factory=list)
