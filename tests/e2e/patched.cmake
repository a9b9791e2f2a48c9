# On .NET 11, the first patch of Harmony 2.4.3 throws PlatformNotSupportedException with no capture.
set(runtimes_patched 8 9 10)
