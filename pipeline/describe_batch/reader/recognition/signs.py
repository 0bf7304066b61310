"""What our own recogniser writes beside ordinary characters."""

CJK = "\ue000"
"""A Chinese or Japanese character."""
FOREIGN = "\ue001"
"""A word in any other script."""
UPSIDE_DOWN = "\ue002"
"""A whole line that is turned over."""
