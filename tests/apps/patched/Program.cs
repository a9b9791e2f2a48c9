using System.Reflection;
using System.Runtime.CompilerServices;
using HarmonyLib;

Harness.Commands.Serve(typeof(Script));

public static class Price
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Total(int value) => Math.Abs(value) + 1;

    /// <summary>Optimized, it is one jump, as a patched method starts with.</summary>
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static int Forward(int value) => Total(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Any<T>(T tag, int value) => value + 1;

    public static async Task<int> Later(int value)
    {
        await Task.Yield();
        return value + 1;
    }

    public static int Tax(int value) => value + 1;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static int Gross(int value) => value < 0 ? throw new ArgumentException("negative") : Tax(value);
}

/// <summary>Each method of Price gives 2 for 1, and 1002 while it is patched.</summary>
public static class Script
{
    static readonly Lazy<Harmony> harmony = new(() => new Harmony("test"));

    static void Postfix(ref int __result) => __result += 1000;

    static void Nothing() { }

    public static void Patch(string name)
    {
        MethodInfo method = typeof(Price).GetMethod(name)!;
        harmony.Value.Patch(method.IsGenericMethod ? method.MakeGenericMethod(typeof(int)) : method,
            postfix: new HarmonyMethod(typeof(Script), nameof(Postfix)));
    }

    public static void PatchMoveNext() => harmony.Value.Patch(
        AccessTools.AsyncMoveNext(typeof(Price).GetMethod(nameof(Price.Later))),
        postfix: new HarmonyMethod(typeof(Script), nameof(Nothing)));

    static MethodInfo OfTill(int till, string name) => Type.GetType($"Till{till}")!.GetMethod(name)!;

    public static void PatchTill(int till, string name) =>
        harmony.Value.Patch(OfTill(till, name), postfix: new HarmonyMethod(typeof(Script), nameof(Postfix)));

    static Task? patching;

    /// <summary>Patches on another thread, so as to meet the start or the end of a capture.</summary>
    public static void PatchTillSoon(int till, int delayUs) => patching = Task.Factory.StartNew(() =>
    {
        for (var clock = System.Diagnostics.Stopwatch.StartNew(); clock.Elapsed.TotalMicroseconds < delayUs;)
            Thread.Yield();
        PatchTill(till, "Total");
    }, TaskCreationOptions.LongRunning);

    public static void AwaitPatch() => patching!.Wait();

    public static void UnpatchTill(int till, string name) =>
        harmony.Value.Unpatch(OfTill(till, name), HarmonyPatchType.All, "test");

    public static int RunTill(int till) => OfTill(till, "Both").CreateDelegate<Func<int>>()();

    /// <summary>Harmony itself loses a patch to a compilation that is under way, so this outwaits them.</summary>
    public static int WarmTill(int till)
    {
        var both = OfTill(till, "Both").CreateDelegate<Func<int>>();
        for (long compiled = -1; compiled != System.Runtime.JitInfo.GetCompiledMethodCount();)
        {
            compiled = System.Runtime.JitInfo.GetCompiledMethodCount();
            for (int i = 0; i < 100; i++)
                both();
            Thread.Sleep(System.Runtime.InteropServices.RuntimeInformation.OSArchitecture.ToString() == "Arm64" ? 200 : 20); // emulated
        }
        return both();
    }

    public static void Unpatch() => harmony.Value.UnpatchAll("test");

    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static int Run(string name) => name switch
    {
        "Total" => Price.Total(1),
        "Forward" => Price.Forward(1),
        "Any" => Price.Any(0, 1),
        _ => Price.Gross(1),
    };
}
