set(runtimes_continuations "")
