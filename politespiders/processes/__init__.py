"""Work that may take too long or too much memory, in processes that can be killed."""
