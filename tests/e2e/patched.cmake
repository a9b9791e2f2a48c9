set(runtimes_patched 8 9 10) # Harmony does not run on .NET 11
