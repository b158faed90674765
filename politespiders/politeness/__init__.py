"""Whether a request may go now, and the proof that it did."""
