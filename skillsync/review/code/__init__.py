"""Reads a script without running it: what it can do, and whether only its comments changed."""
