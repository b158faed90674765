"""Two settings of the interpreter that together save a crawl about a tenth of its CPU time."""

import gc


def tune() -> None:
    # What the imports made lives for ever, and requests are freed by reference counting: collect less often.
    gc.freeze()
    gc.set_threshold(20_000, 3, 2)
    # Once a block this large has been freed, glibc keeps each page's memory for the next, rather than
    # returning it to the system and faulting it in again.
    bytes(16 << 20)
