"""`make live`: a real registry, read and never written. The tests give it the emulator."""
