"""Turn images into text that a text-only RAG index can trust. Only these names are public."""

from describe_batch.api import (
    FolderStatus,
    Hit,
    arun,
    cancel_batches,
    changes,
    drop_unused,
    reading,
    report,
    results,
    run,
    search,
    status,
)
from describe_batch.config import load_settings
from describe_batch.document.model import Block, Line, Page, Word
from describe_batch.errors import (
    BackendError,
    DescribeBatchError,
    ImageError,
    SetupError,
    TransientError,
)
from describe_batch.protocol import Backend, EncodedImage, Reply, Request
from describe_batch.runs.summary import Progress, Summary
from describe_batch.settings import BackendEntry, Settings
from describe_batch.tools.blocking import (
    ask,
    check_backend,
    compare,
    crop,
    extract_text,
    inline,
    inspect,
)
from describe_batch.tools.capability import BackendInfo, list_backends
from describe_batch.tools.chat import ainline
from describe_batch.tools.envelope import Envelope
from describe_batch.tools.single import aask, acompare, acrop, aextract_text, ainspect

__all__ = [
    "Backend",
    "BackendEntry",
    "BackendError",
    "BackendInfo",
    "Block",
    "DescribeBatchError",
    "EncodedImage",
    "Envelope",
    "FolderStatus",
    "Hit",
    "ImageError",
    "Line",
    "Page",
    "Progress",
    "Reply",
    "Request",
    "Settings",
    "SetupError",
    "Summary",
    "TransientError",
    "Word",
    "aask",
    "acompare",
    "acrop",
    "aextract_text",
    "ainline",
    "ainspect",
    "arun",
    "ask",
    "cancel_batches",
    "changes",
    "check_backend",
    "compare",
    "crop",
    "drop_unused",
    "extract_text",
    "inline",
    "inspect",
    "list_backends",
    "load_settings",
    "reading",
    "report",
    "results",
    "run",
    "search",
    "status",
]
