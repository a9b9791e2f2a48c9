using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Stacks;

public static class Plugins
{
    static readonly string Path = System.IO.Path.Combine(AppContext.BaseDirectory, "stacks_plugin.dll");

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static WeakReference Run(Action callback)
    {
        var context = new AssemblyLoadContext(null, isCollectible: true);
        context.LoadFromAssemblyPath(Path).GetType("Plugin.Entry")!.GetMethod("Run")!
            .CreateDelegate<Action<Action>>()(callback);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Visit() => Thread.Sleep(2);

    public static void Enter() => Parking.Start("plug-in", () => Run(() => Parking.Park()));

    public static void CollectOnce()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    public static bool Collect(WeakReference context)
    {
        for (int tries = 0; tries < 20 && context.IsAlive; tries++)
            CollectOnce();
        return !context.IsAlive;
    }

    /// <summary>Runs the plug-in and unloads it, again and again. Says how many were collected.</summary>
    public static string Unload(int count) =>
        $"{Enumerable.Range(0, count).Count(_ => AwaitCollection(Run(Visit)))} collected";

    /// <summary>On a loaded machine, another thread may hold on to it through many collections.</summary>
    static bool AwaitCollection(WeakReference context) =>
        SpinWait.SpinUntil(() => Collect(context), TimeSpan.FromSeconds(20));
}
