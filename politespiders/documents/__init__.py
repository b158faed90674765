"""Checked downloads: fetching, checking and storing files."""
