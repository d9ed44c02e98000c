"""A project's files, its targets, and what the user has trusted it to do."""
