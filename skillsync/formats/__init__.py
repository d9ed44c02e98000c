"""The manifest, the lock, receipts and other tools' locks: text to values and back."""
