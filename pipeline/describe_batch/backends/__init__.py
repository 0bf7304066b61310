"""Who looks at an image. Each backend makes one attempt; the engine does the rest."""
