"""Screens that are put together at random from design systems' parts, so their truth is exact."""
