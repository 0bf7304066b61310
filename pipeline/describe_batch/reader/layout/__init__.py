"""From positioned spans to blocks of text in reading order."""
