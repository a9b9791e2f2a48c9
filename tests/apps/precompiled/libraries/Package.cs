// The app is built against one version of this, and deployed with another.
#if DEPLOYED
[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Moved))]
[assembly: System.Runtime.CompilerServices.TypeForwardedTo(typeof(Orphan))]

public static class Package
{
    public static int Kept(int x) => x;
    public static int Changed(long x) => 0;
    internal static int Hidden(int x) => x;
}

public class Shelf<T> { public int Put(T item) => 1; }
public class Rack : Shelf<string> { }
public interface IGrown { int First(); int Second(); }
public interface IGrownWithDefault { int First(); int Second() => 2; }
public interface IShrunk { }
public abstract class GrownBase { public abstract int Added(); }
public sealed class NowSealed { }
public struct NowStruct { }
#else
public static class Package
{
    public static int Count;
    public static int Kept(int x) => x;
    public static int Changed(int x) => 0;
    public static int Hidden(int x) => x;
    public static int Removed(int x) => x;
}

public class Rack { public int Put(string item) => 1; }
public interface IGrown { int First(); }
public interface IGrownWithDefault { int First(); }
public interface IShrunk { int Gone(); }
public abstract class GrownBase { }
public class NowSealed { }
public class NowStruct { }
public class RemovedType { }
public static class Moved { public static int Rate(int x) => x; }
public static class Orphan { public static int Rate(int x) => x; }
#endif
