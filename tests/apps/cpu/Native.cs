using System.Runtime.InteropServices;

namespace Cpu;

/// <summary>Runs the pieces of tests/e2e/delicate_code.c.</summary>
static unsafe class Native
{
    static nint Find(string name) =>
        NativeLibrary.GetExport(NativeLibrary.Load(Environment.GetEnvironmentVariable("DELICATE_CODE")!), name);

    public static long OnThisThread(string piece, long ms) => ((delegate* unmanaged<long, long>)Find(piece))(ms);

    public static long OnNativeThreads(string piece, int count, long ms)
    {
        var onNewThread = (delegate* unmanaged<nint, long, long>)Find("on_new_thread");
        long result = 0;
        for (int i = 0; i < count; i++)
            result |= onNewThread(Find(piece), ms);
        return result;
    }

    public static long OnManagedThread(string piece, long ms)
    {
        long result = -1;
        var thread = new Thread(() => result = OnThisThread(piece, ms)) { Name = "calling" };
        thread.Start();
        thread.Join();
        return result;
    }
}
