"""What is handed on: tables, chunks, the change feed and the report, all read from the store."""
