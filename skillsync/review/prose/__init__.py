"""Findings for new prose: `sentences` splits it, `matching` reads it, and `change` reports."""
