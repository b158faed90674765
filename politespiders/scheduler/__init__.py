"""Which request is next."""
