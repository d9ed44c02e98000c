"""skillsync on a Windows Python, under Wine. See docs/windows.md."""
