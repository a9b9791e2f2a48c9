set(runtimes_awaiting 11)
