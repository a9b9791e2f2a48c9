using System.Runtime.CompilerServices;
using System.Threading.Channels;
using System.Threading.Tasks.Sources;

namespace Tasks;

/// <summary>What an app can notice of its tasks, and what it can do to them.</summary>
public static class Habits
{
    public static string Observe()
    {
        var source = new TaskCompletionSource<int>();
        Task<int> returned = Forward.Of("same", () => source.Task);
        int resumedOn = 0;
        async Task Await() { await returned; resumedOn = Environment.CurrentManagedThreadId; }
        Task awaiting = Await();
        source.SetResult(1);
        bool resumedInline = awaiting.IsCompleted && resumedOn == Environment.CurrentManagedThreadId;
        bool isNull = Forward.Of<int>("null", () => null!) is null;

        int unobserved = 0;
        void Count(object? sender, UnobservedTaskExceptionEventArgs e) => unobserved++;
        TaskScheduler.UnobservedTaskException += Count;
        WeakReference pending = Drop();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        TaskScheduler.UnobservedTaskException -= Count;
        return $"same {returned == source.Task}, inline {resumedInline}, null {isNull}, unobserved {unobserved}, kept {pending.IsAlive}";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Drop()
    {
        var failing = new TaskCompletionSource<int>();
        Forward.Of("unobserved", () => failing.Task);
        failing.SetException(new FormatException("nobody looks"));
        return new(Forward.Of("never", () => new TaskCompletionSource<int>().Task));
    }

    /// <summary>Another thread completes each task just as it is being returned. Call n gives 3n.</summary>
    public static long Race(int calls)
    {
        var channel = Channel.CreateUnbounded<long>();
        TaskCompletionSource<long>? next = null;
        var completer = new Thread(() =>
        {
            for (long id = 0; id < calls; id++)
            {
                TaskCompletionSource<long>? source;
                for (SpinWait spin = default; (source = Interlocked.Exchange(ref next, null)) is null;)
                    spin.SpinOnce(-1);
                source.SetResult(3 * id);
                channel.Writer.TryWrite(3 * id);
            }
        });
        completer.Start();
        long sum = 0;
        for (long id = 0; id < calls; id++)
        {
            var source = new TaskCompletionSource<long>();
            Volatile.Write(ref next, source);
            Task<long> task = Forward.Number(id, source.Task);
            Task<long> read = Forward.Read(id, channel.Reader).AsTask();
            if (id % 100 == 0)
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            sum += task.Result + read.Result;
        }
        completer.Join();
        return sum;
    }

    public static int Share(int waiters)
    {
        var source = new TaskCompletionSource<long>();
        for (int id = 0; id < waiters; id++)
            Forward.Number(id, source.Task);
        source.SetResult(42);
        return waiters;
    }

    /// <summary>The source's next use must not be taken for the end of the one that was dropped.</summary>
    public static void Abandon()
    {
        var source = new Source<int>();
        _ = Forward.Value("dropped", source.Next);
        ValueTask<int> next = source.Next();
        source.Give(1);
        _ = next.Result;

        var unnumbered = new UnnumberedSource();
        _ = Forward.Value("dropped too", () => new ValueTask<int>(unnumbered, 0));
        _ = Forward.Value("kept", () => Forward.Value("kept inside", () => new ValueTask<int>(unnumbered, 0))).Result;
    }

    /// <summary>Like a pipe, it gives each of its uses the same token.</summary>
    sealed class UnnumberedSource : IValueTaskSource<int>
    {
        public int GetResult(short token) => 5;
        public ValueTaskSourceStatus GetStatus(short token) => ValueTaskSourceStatus.Succeeded;
        public void OnCompleted(Action<object?> next, object? state, short token, ValueTaskSourceOnCompletedFlags flags) { }
    }

    public static void Hang(int calls)
    {
        for (int i = 0; i < calls; i++)
            _ = Forever(new TaskCompletionSource().Task);
    }

    static async Task Forever(Task task) => await task;

    struct BoxedSource : IValueTaskSource<int>
    {
        public int GetResult(short token) => 4;
        public ValueTaskSourceStatus GetStatus(short token) => ValueTaskSourceStatus.Succeeded;
        public void OnCompleted(Action<object?> next, object? state, short token, ValueTaskSourceOnCompletedFlags flags) { }
    }

    public static async Task<int> Unfollowable() => await Forward.Value("boxed", () => new ValueTask<int>(new BoxedSource(), 0));

    public static string Secrets()
    {
        var task = new TaskCompletionSource<string>();
        var source = new Source<string>();
        Task<string> first = Forward.GetPassword(task.Task);
        ValueTask<string> second = Forward.ReadPassword(source.Next());
        task.SetResult("hunter");
        source.Give("2");
        return first.Result + second.Result + Forward.GetPassword(Task.FromResult("!")).Result + Forward.ReadPassword(new("?")).Result;
    }
}
