using System.Diagnostics.Tracing;

namespace Harness;

/// <summary>
/// Adds up the times for which the runtime stopped all threads, other than to collect garbage. They
/// are read from the runtime's own events, so a thread that merely waits for a processor adds nothing.
/// </summary>
public sealed class Pauses : EventListener
{
    const EventKeywords GcKeyword = (EventKeywords)1;
    const int GcStart = 1, RestartEnd = 3, SuspendBegin = 9;
    const uint ForGc = 1, ForGcPreparation = 6, Induced = 1;

    readonly SemaphoreSlim caughtUp = new(0);
    readonly Dictionary<long, DateTime> beganByThread = [];
    readonly List<TimeSpan> lengths = [];

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "Microsoft-Windows-DotNETRuntime")
            EnableEvents(source, EventLevel.Informational, GcKeyword);
    }

    protected override void OnEventWritten(EventWrittenEventArgs e)
    {
        if (e.EventId == SuspendBegin && Reason(e) is not (ForGc or ForGcPreparation))
            beganByThread[e.OSThreadId] = e.TimeStamp;
        else if (e.EventId == RestartEnd && beganByThread.Remove(e.OSThreadId, out DateTime began))
        {
            lock (lengths)
                lengths.Add(e.TimeStamp - began);
        }
        else if (e.EventId == GcStart && Reason(e) == Induced)
            caughtUp.Release();
    }

    static uint Reason(EventWrittenEventArgs e) => Convert.ToUInt32(e.Payload![e.PayloadNames!.IndexOf("Reason")]);

    /// <summary>Those since the last call. Events come late but in order, so a collection marks the end.</summary>
    public string Take()
    {
        GC.Collect(0);
        caughtUp.Wait();
        lock (lengths)
        {
            string json = $$"""{"count":{{lengths.Count}},"total_ns":{{100 * lengths.Sum(length => length.Ticks)}}}""";
            lengths.Clear();
            return json;
        }
    }
}
