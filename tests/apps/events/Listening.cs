using System.Diagnostics.Tracing;

public static partial class Events
{
    static readonly ManualResetEventSlim listenerIsStuck = new(), listenerMayGo = new();

    // The runtime holds the lock of all listeners while it tells a new one of the sources.
    sealed class StuckListener : EventListener
    {
        protected override void OnEventSourceCreated(EventSource source)
        {
            listenerIsStuck.Set();
            listenerMayGo.Wait();
        }
    }

    public static string StickListener()
    {
        new Thread(() => new StuckListener().Dispose()) { IsBackground = true }.Start();
        listenerIsStuck.Wait();
        return "ok";
    }

    public static string FreeListener()
    {
        listenerMayGo.Set();
        return "ok";
    }
}
