"""Reads and checks a skill's content. Every skill, from any source, becomes a `Tree` here."""
