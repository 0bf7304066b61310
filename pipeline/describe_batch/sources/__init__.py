"""Where images come from: folders, globs, manifests, URLs and object storage."""
