using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Stacks;

/// <summary>Stops threads for good, and tells where they are in the runtime's own words.</summary>
public static class Parking
{
    static readonly SemaphoreSlim Parked = new(0);
    static string description = "";

    [DllImport("libc")]
    static extern long syscall(long number);

    /// <summary>Returns {name, id, line, stack} once the new thread has called Park.</summary>
    public static string Start(string name, Action body, int stackBytes = 0)
    {
        new Thread(() => body(), stackBytes) { Name = name, IsBackground = true }.Start();
        Parked.Wait();
        return description;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Park([CallerLineNumber] int line = 0)
    {
        long getThreadId = RuntimeInformation.ProcessArchitecture == Architecture.Arm64 ? 178 : 186;
        description = $"{{\"name\":\"{Thread.CurrentThread.Name}\",\"id\":{syscall(getThreadId)}," +
            $"\"line\":{line},\"stack\":{Describe(new StackTrace(1, true))}}}";
        Parked.Release();
        Thread.Sleep(Timeout.Infinite);
        return line;
    }

    /// <summary>Without dynamic methods and the runtime's own steps, which it hides from a profiler.</summary>
    public static string Describe(StackTrace trace) => "[" + string.Join(',', trace.GetFrames()
        .Where(frame => frame.GetMethod() is { DeclaringType.Name: not "EH", Name: not "InvokeMethod" })
        .Select(Describe)) + "]";

    static string Describe(StackFrame frame)
    {
        MethodBase method = frame.GetMethod()!;
        var json = new StringBuilder($"{{\"module\":\"{method.Module.Assembly.GetName().Name}\"");
        string name = $"{method.DeclaringType!.FullName}.{method.Name}".Replace('+', '.');
        if (!name.Contains('<') && !name.Contains('`') && method.DeclaringType.FullName is not null)
            json.Append($",\"method\":\"{name}\"");
        if (frame.GetILOffset() >= 0 && !method.Module.Assembly.IsDynamic)
            json.Append($",\"il_offset\":{frame.GetILOffset()}");
        if (frame.GetFileLineNumber() > 0)
            json.Append($",\"file\":\"{frame.GetFileName()}\",\"line\":{frame.GetFileLineNumber()}");
        return json.Append('}').ToString();
    }
}
