"""Builds WARC records for tests."""


def record(url, body=b"", status=200, headers="", date="2026-01-01T00:00:00Z", kind="response"):
    block = f"HTTP/1.1 {status} X\r\n{headers}\r\n".encode() + body
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n"
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"
