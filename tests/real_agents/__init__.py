"""`make agents`: asks real coding agents which skills they see. It is not part of the tests."""
