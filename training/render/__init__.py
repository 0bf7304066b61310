"""Render real software, and screens that are composed of its parts, with their truth."""
