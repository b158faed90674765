"""The download handler, which connects, sends and receives."""
