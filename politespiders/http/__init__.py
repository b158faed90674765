"""Requests and answers: headers, redirects, failures, sizes, private addresses and the cache's storage."""
