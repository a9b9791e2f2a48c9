set(runtimes_generated 8 9 10 11)
