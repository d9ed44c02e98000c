"""Collections: what they offer, and which of that becomes their members."""
