using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Stacks;

/// <summary>The app's side of tests/e2e/rigged_profiler/rig.c.</summary>
public static class Rig
{
    delegate void Plain();
    delegate void Timed(int timeoutMs);
    delegate void Sweeper(out int inCode, out int inMetadata);

    /// <summary>The start of the loader's struct link_map, to which a library's handle points.</summary>
    record struct LinkMap(nint Address, nint Name, nint Dynamic, nint Next);

    /// <summary>The profiler's file is gone, so it can only be found in the loader's list.</summary>
    static readonly Lazy<nint> Library = new(() =>
    {
        for (nint handle = NativeLibrary.GetMainProgramHandle(); handle != 0;)
        {
            var map = Marshal.PtrToStructure<LinkMap>(handle);
            if (Path.GetFileName(Marshal.PtrToStringUTF8(map.Name)!).StartsWith("libclrprobe"))
                return handle;
            handle = map.Next;
        }
        throw new DllNotFoundException("libclrprobe");
    });

    static nint Address(string name) => NativeLibrary.GetExport(Library.Value, name);
    static T Function<T>(string name) => Marshal.GetDelegateForFunctionPointer<T>(Address(name));
    static void Hold(int timeoutMs) => Function<Timed>("rig_hold")(timeoutMs);
    static void Release() => Function<Plain>("rig_release")();

    /// <summary>Code is freed by a finalizer of its own, some collections after its owner.</summary>
    static void Settle()
    {
        for (int i = 0; i < 10; i++)
            Plugins.CollectOnce();
    }

    public static void NoteNativeCode() => Function<Plain>("rig_note_native_code")();

    public static string Sweep()
    {
        Function<Sweeper>("rig_sweep")(out int inCode, out int inMetadata);
        return $"{{\"in_code\":{inCode},\"in_metadata\":{inMetadata}}}";
    }

    /// <summary>Unloads the plug-in while a sample that holds its addresses is unresolved.</summary>
    public static bool UnloadWhileHeld(int timeoutMs)
    {
        bool collected = Plugins.Collect(Plugins.Run(() => Hold(timeoutMs)));
        Settle();
        Release();
        Hold(1);
        return collected;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Action Generate(string name, string callee = "rig_release")
    {
        var method = new DynamicMethod(name, null, null);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldc_I8, (long)Address(callee));
        il.Emit(OpCodes.Conv_I);
        il.EmitCalli(OpCodes.Calli, System.Reflection.CallingConventions.Standard, typeof(void), null, null);
        il.Emit(OpCodes.Call, typeof(Thread).GetMethod(nameof(Thread.MemoryBarrier))!);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunFirstUntilHeld()
    {
        Action first = Generate("First", "rig_note_caller");
        first();
        Hold(1);
        Hold(60_000);
        GC.KeepAlive(first);
    }

    static readonly List<Action> Kept = [];

    /// <summary>It releases the hold, if there is one.</summary>
    static void Run(Action method)
    {
        Kept.Add(method);
        method();
    }

    /// <summary>Frees a dynamic method and reuses its memory, while a sample holds its address.</summary>
    public static void ReplaceWhileHeld()
    {
        Run(Generate("Keeper")); // so that the heap of code stays, and is reused
        RunFirstUntilHeld();
        Settle();
        Run(Generate("Successor"));
        Hold(1);
        Hold(1);
    }
}
