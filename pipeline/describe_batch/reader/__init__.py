"""The local reader: detect texts and controls, recognise the words, lay them out."""

REVISION = "9"
"""Raise it when a change to the reader is worth redoing stored transcriptions for."""
