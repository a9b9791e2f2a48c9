// Deployed, and not loaded until something needs it.
public static class Moved
{
    public static int Rate(int x) => x;
}
