cdef enum Stage:  # how far a scan may go before it gives up and returns 0
    UNLOCKED  # without the GIL: it also gives up at a character that it has never met
    RAW  # it gives up where only Python can lowercase or normalise the text
    FOLDED  # Python has done so
