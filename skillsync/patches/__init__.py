"""Git-style diffs of a skill: reading, applying, writing and merging them.

A patch is untrusted. It is applied in memory, to a skill's files and nothing else, and what comes
out must pass `Tree.check` like any other content.
"""
