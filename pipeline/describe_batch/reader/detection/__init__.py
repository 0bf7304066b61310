"""From pixels to the places of text, controls and icons."""
