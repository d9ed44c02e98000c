"""Plugin marketplaces, in any source whose files can be browsed."""
