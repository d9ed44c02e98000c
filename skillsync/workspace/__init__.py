"""Where a project's files are, and what they say."""
