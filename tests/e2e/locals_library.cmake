set(runtimes_locals_library 10)
