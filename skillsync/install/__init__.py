"""Scans the targets, plans what each needs, and applies the changes as one transaction."""
