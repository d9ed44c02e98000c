"""Reviews a change to a project's skills: compares it with a base, and renders the findings.

Start with `build.py`. The values are in `model.py`, and the table of rules is in `rules.py`.
"""
