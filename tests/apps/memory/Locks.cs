using System.Reflection;
using System.Runtime.CompilerServices;

namespace Memory;

public class Account;
public class Ledger;

public static class Locks
{
    static readonly Type? LockType = Type.GetType("System.Threading.Lock");

    static Thread Start(string name, Action work)
    {
        var thread = new Thread(() => work()) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    /// <summary>The app is built for .NET 8, which has no Lock.</summary>
    static Action EnterOf(object target) =>
        LockType!.GetMethod("Enter", BindingFlags.Public | BindingFlags.Instance)!.CreateDelegate<Action>(target);

    static void AwaitBlocked(params Thread[] threads) =>
        SpinWait.SpinUntil(() => threads.All(thread => thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int NextLine([CallerLineNumber] int line = 0) => line + 2;

    static int line, holding;

    static void Transfer(object from, object to, int count)
    {
        lock (from)
        {
            Interlocked.Increment(ref holding);
            while (Volatile.Read(ref holding) < count)
                Thread.Yield();
            line = NextLine();
            GC.KeepAlive(from);
            lock (to)
                GC.KeepAlive(to);
        }
    }

    /// <summary>Three threads in a cycle, and one that waits behind it. Returns their line.</summary>
    public static string Deadlock(string kind)
    {
        holding = 0;
        if (kind == "lock")
        {
            Action[] enters = [.. Enumerable.Range(0, 2).Select(_ => EnterOf(Activator.CreateInstance(LockType!)!))];
            AwaitBlocked([.. Enumerable.Range(0, 2).Select(i => Start($"lock {i}", () =>
            {
                enters[i]();
                Interlocked.Increment(ref holding);
                while (Volatile.Read(ref holding) < 2)
                    Thread.Yield();
                enters[1 - i]();
            }))]);
            return "0";
        }
        object[] targets = [new Account(), new Ledger(), new object()];
        AwaitBlocked([.. Enumerable.Range(0, 3).Select(i => Start($"teller {i}", () => Transfer(targets[i], targets[(i + 1) % 3], 3)))]);
        AwaitBlocked(Start("behind", () => Transfer(new object(), targets[0], 3)));
        GC.Collect(2, GCCollectionMode.Forced, true, true);
        return $"{line}";
    }

    /// <summary>Five wait for one that sleeps. One has waited for that lock before, and one waits for a pulse.</summary>
    public static string Queue()
    {
        var ledger = new Ledger();
        Thread former;
        lock (ledger)
        {
            AwaitBlocked(former = Start("former", () =>
            {
                lock (ledger)
                    holding = -1;
                Thread.Sleep(Timeout.Infinite);
            }));
        }
        SpinWait.SpinUntil(() => holding == -1);
        AwaitBlocked(former, Start("pulse", () =>
        {
            lock (ledger)
                Monitor.Wait(ledger);
        }));
        Thread sleeper = Start("sleeper", () =>
        {
            lock (ledger)
            {
                holding = -2;
                Thread.Sleep(Timeout.Infinite);
            }
        });
        SpinWait.SpinUntil(() => holding == -2);
        AwaitBlocked([sleeper, .. Enumerable.Range(0, 5).Select(i => Start($"queued {i}", () => Transfer(new object(), ledger, 0)))]);
        return "ok";
    }

    /// <summary>Threads that take two locks in turn, always in one order, and so never deadlock.</summary>
    public static void Contend()
    {
        object[] targets = [new Account(), new Ledger()];
        for (int i = 0; i < 6; i++)
            Start($"busy {i}", () =>
            {
                for (int turn = 0; ; turn++)
                    lock (targets[turn % 2])
                        Thread.Sleep(turn % 2);
            });
    }
}
