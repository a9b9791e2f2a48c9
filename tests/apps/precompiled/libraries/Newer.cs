// The version that is deployed is lower than the one that the app asks for.
#if DEPLOYED
[assembly: System.Reflection.AssemblyVersion("1.0.0.0")]
#else
[assembly: System.Reflection.AssemblyVersion("2.0.0.0")]
#endif

public static class Newer
{
    public static int Rate(int x) => x;
}
