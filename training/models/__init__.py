"""The networks, each with the command that trains it."""
