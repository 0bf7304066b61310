"""Eyes for text-only models: tools for one image, and the chat fallback."""
