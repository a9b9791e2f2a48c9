namespace Till;

public static class Script
{
    static TaskCompletionSource<string> order = new();
    static Task waiting = Task.CompletedTask;

    static void Main() => Harness.Commands.Serve(typeof(Script));

    /// <summary>Returns the name of the exception, if there is one.</summary>
    internal static string Attempt(Action action)
    {
        try
        {
            action();
            return "ok";
        }
        catch (Exception e)
        {
            return e.GetType().Name;
        }
    }

    public static int Total(int price) => Lines.Total(price);
    public static Task<int> TotalAsync(int price) => Lines.TotalAsync(price);
    public static int Shapes(int count) => Lines.Shapes(count);
    public static int AsyncLambda(int seed) => Lines.AsyncLambda(seed);
    public static int Outdated() => Lines.Outdated(1, 2);
    public static int Match(int number) => Lines.Match(number);
    public static void StartSpinning() => Lines.StartSpinning();
    public static void StopSpinning() => Lines.StopSpinning();
    public static void StartWaiting() => waiting = Task.WhenAll(Lines.Serve((order = new()).Task), Lines.StartPolling());

    public static void StopWaiting()
    {
        Lines.StopPolling();
        order.SetResult("tea");
        waiting.Wait();
    }

    public static int CodeOffset() => Lines.CodeOffset(0);
    public static string CodeOffsetFails() => Attempt(() => Lines.CodeOffset(1));

    public static int Deep(int levels, int stackKb)
    {
        int result = 0;
        var thread = new Thread(() => result = Lines.Deep(levels), stackKb * 1024);
        thread.Start();
        thread.Join();
        return result;
    }

    public static string UseSecrets()
    {
        Secrets.Plain();
        Secrets.Hoisted().Wait();
        Secrets.Captured();
        Secrets.GetPassword();
        Secrets.GetPasswordAsync().Wait();
        return Attempt(Secrets.Fail);
    }

    public static string Choose(int way) => Attempt(() => Exits.Choose(way));
    public static string Tidy(int way) => Attempt(() => Exits.Tidy(way));
    public static string ChooseAsync(int way) => Attempt(() => Exits.ChooseAsync(way).GetAwaiter().GetResult());
    public static string Linger(int way) => Attempt(() => Exits.Linger(way).GetAwaiter().GetResult());
    public static string Forward(int way) => Attempt(() => Exits.Forward(way).GetAwaiter().GetResult());

    public static string Descend() => Attempt(() => Throws.Descend(2));
    public static string Burden() => Attempt(() => Throws.Burden(30, new string('x', 100_000)));
    public static int CatchHere() => Throws.CatchHere(1);
    public static string Await() => Attempt(() => Throws.Outer(1).GetAwaiter().GetResult());
    public static void Nulls() => Till.Nulls.All();
}
