"""Archives and well-known indexes, over HTTPS."""
