"""Buckets: s3:// and gs:// addresses, reached with each cloud's usual credentials."""
