"""The few requests that `scrapy robots` and `scrapy survey` send, under every promise."""
