"""Tests of the HTML review in a real browser, which `make browser` runs."""
