set(runtimes_newer_runtime 11)
