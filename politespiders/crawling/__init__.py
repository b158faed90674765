"""What the built-in spiders are made of."""
