"""Reads archived pages anew, without a request."""
