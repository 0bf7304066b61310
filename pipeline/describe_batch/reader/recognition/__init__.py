"""From the place of a line to its words, each with its doubt."""
