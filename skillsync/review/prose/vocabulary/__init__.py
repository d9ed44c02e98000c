"""The words and patterns of the prose rules, as data. `terms.py` explains their form."""
