"""The local reader: detect, recognise, lay out."""
