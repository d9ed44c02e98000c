"""HTTP with deadlines, limits and retries. It knows nothing of any service."""
