"""A static, offline page for looking through the results."""

from describe_batch.outputs.report.pages import write_report

__all__ = ["write_report"]
