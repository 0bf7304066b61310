"""All SQL: the state that every output is rebuilt from."""
