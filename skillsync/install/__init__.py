"""What is in the targets, what they need, and changing them all together."""
