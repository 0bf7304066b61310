"""What is drawn and not written: a diagram's arrows, marks that point things out, and codes."""
