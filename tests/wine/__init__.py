"""skillsync on a Windows Python, under Wine. See docs/reference/windows.md."""
