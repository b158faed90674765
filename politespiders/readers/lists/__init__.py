"""The lists of URLs that users give us."""
