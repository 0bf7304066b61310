"""Real screenshots from other projects' manuals: model-labelled lists, and where to get them."""
