namespace Stacks;

/// <summary>Threads that wait in one place, a few at a time.</summary>
public static class Turns
{
    static List<Thread> waiting = [];

    static void Wait()
    {
        try
        {
            Thread.Sleep(Timeout.Infinite);
        }
        catch (ThreadInterruptedException)
        {
        }
    }

    /// <summary>Ends the threads that wait, and only then has new ones take their place.</summary>
    public static void Next(int count)
    {
        waiting.ForEach(thread => thread.Interrupt());
        waiting.ForEach(thread => thread.Join());
        waiting = [.. Enumerable.Range(0, count).Select(_ => new Thread(Wait) { IsBackground = true })];
        waiting.ForEach(thread => thread.Start());
        SpinWait.SpinUntil(() => waiting.All(thread => thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)));
    }
}
