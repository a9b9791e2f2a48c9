#include "agent/kinds/stacks/idle.h"

/* The loops in which those threads wait, by the start of their names. */
static const char *const loops[] = {
    "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart",
    "System.Threading.PortableThreadPool.GateThread.GateThreadStart",
    "System.Threading.PortableThreadPool.WaitThread.WaitThreadStart",
    "System.Threading.TimerQueue.TimerThread",
    "System.Net.Sockets.SocketAsyncEngine.EventLoop",
    "System.Net.TimerThread.ThreadProc",
    "System.Diagnostics.Tracing.CounterGroup.PollForValues",
    "System.IO.FileSystemWatcher.RunningInstance.TryReadEvent",
    "System.IO.FileSystemWatcher.INotify.TryReadEvent",
    "Microsoft.AspNetCore.Server.Kestrel.Core.Internal.Infrastructure.Heartbeat.TimerLoop",
    "Microsoft.Extensions.Logging.Console.ConsoleLoggerProcessor.TryDequeue",
};

/* What a loop calls in order to wait. */
static const char *const waits[] = {
    "Interop.",
    "System.Threading.Backoff.",
    "System.Threading.Condition.Wait",
    "System.Threading.LowLevel",
    "System.Threading.ManualResetEventSlim.Wait",
    "System.Threading.Monitor.Wait",
    "System.Threading.Monitor.ObjWait",
    "System.Threading.Thread.Sleep",
    "System.Threading.Thread.Spin",
    "System.Threading.Thread.Yield",
    "System.Threading.Thread.UninterruptibleSleep",
    "System.Threading.WaitHandle.",
    "System.Threading.WaitSubsystem.",
};

static bool starts_with_any(const char *method, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(method, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

/* A thread with no managed frames, such as the finalizer's at rest, is in the runtime. */
bool stack_is_idle(const struct frame_table *frames, struct stack stack)
{
    for (size_t i = 0; i < stack.count; i++) {
        struct frame frame = frame_table_get(frames, stack.frames[i]);
        if (!frame.framework)
            return false;
        if (!starts_with_any(frame.method, waits, COUNT_OF(waits)))
            return starts_with_any(frame.method, loops, COUNT_OF(loops));
    }
    return stack.count == 0;
}
