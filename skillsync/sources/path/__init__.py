"""Folders and archives on this machine."""
