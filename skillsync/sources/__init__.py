"""Where skills come from. Outside this package, nothing asks which kind a source is."""
