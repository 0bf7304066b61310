"""The local reader: find the letters, recognise them, lay them out."""

REVISION = "3"
"""Raise it when a change to the reader is worth redoing stored transcriptions for."""
