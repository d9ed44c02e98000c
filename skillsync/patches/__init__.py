"""Git-style diffs of a skill: reading, applying, writing and merging them.

A patch is untrusted. It is applied in memory, only to a skill's files, and the result must pass
`Tree.check` like any other content.
"""
