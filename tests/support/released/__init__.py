"""Stores that release 0.1.0 made (`data/`), the sites that it crawled for them, and how to make and load them."""
