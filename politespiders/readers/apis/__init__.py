"""The answers of JSON APIs and OAI-PMH repositories."""
