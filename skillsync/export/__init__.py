"""A lock as documents for other people: a bill of materials, and licence notices. Pure."""
