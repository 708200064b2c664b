"""A log of transmissions in SQLite: writing it, and reading who was heard."""
