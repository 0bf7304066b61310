"""What our own recogniser writes beside ordinary characters."""

CJK = "\ue000"
"""A Chinese or Japanese character."""
FOREIGN = "\ue001"
"""A word in any other script."""
UPSIDE_DOWN = "\ue002"
"""A whole line that is turned over."""
GAP = "\t"
"""The space between neighbours that are not one text, such as two buttons."""
STYLES = ("struck", "mono", "bold")
"""The last outputs, after the characters. The first and last only help it to learn."""
UNREAD = {CJK, FOREIGN, UPSIDE_DOWN}
