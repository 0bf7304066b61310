"""The run itself: register inputs, hash, dedupe, answer jobs, record, export."""
