"""Real applications with made-up content, for benchmarks.useful_pages."""
