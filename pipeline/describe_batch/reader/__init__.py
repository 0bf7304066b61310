"""The local reader: detect, recognise, lay out."""

REVISION = "2"
"""Raise it when a change to the reader is worth redoing stored transcriptions for."""
