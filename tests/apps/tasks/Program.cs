namespace Tasks;

public static class Program
{
    public static void Main() => Harness.Commands.Serve(typeof(Program));

    public static string Outcomes() => Cases.RunAll();
    public static string Sameness() => Habits.Observe();
    public static long Race(int calls) => Habits.Race(calls);
    public static int Share(int waiters) => Habits.Share(waiters);
    public static void Abandon() => Habits.Abandon();
    public static void Hang(int calls) => Habits.Hang(calls);
    public static Task<int> Unfollowable() => Habits.Unfollowable();
    public static string Secrets() => Habits.Secrets();

    public static string Unwind(string name) => Unwinding.Caught(name);

    public static string Tree(string name) => Trees.Run(name);
    public static Task<int> Crowd(int requests) => Trees.Crowd(requests);

    public static string FirstCall(string name) => Compilations.Time(name);
    public static long AwaitAllocations() => Compilations.AwaitAllocations();
}
