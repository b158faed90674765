"""The few requests that commands send, under every promise."""
