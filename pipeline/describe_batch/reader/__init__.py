"""The local reader: find the letters, recognise them, lay them out."""

REVISION = "2"
"""Raise it when a change to the reader is worth redoing stored transcriptions for."""
