"""Find the pictures inside documents, as a reader sees them."""
