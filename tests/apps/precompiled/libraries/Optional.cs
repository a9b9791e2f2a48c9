// The app is built against this, and deployed without it.
public static class Extra
{
    public static int Rate(int x) => x * 2;
}

public class ExtraBase { }
public interface IExtra { }
public struct ExtraValue { public int Amount; }
public class ExtraException : Exception { }

// The deployed Package forwards its type of this name here.
#if DEPLOYED
public static class Orphan
{
    public static int Rate(int x) => x;
}
#endif
