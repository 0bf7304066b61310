"""Pixels: decode, orient, flatten, tile and encode."""
