"""One function for each use case. None of them prints or exits."""
