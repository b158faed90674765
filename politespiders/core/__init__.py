"""One run: its state, its clock, each request's context, the writer and the pool of processes."""
