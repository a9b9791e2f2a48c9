Harness.Commands.Serve(typeof(Till));

public static class Till
{
    public static int Ring(int count) => count * 2;
}
