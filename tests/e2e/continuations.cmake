set(runtimes_continuations 11)
