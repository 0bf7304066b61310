"""Vendors and wire formats. Each backend makes one attempt."""
