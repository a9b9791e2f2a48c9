using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using Microsoft.Extensions.DependencyInjection;

namespace Generated;

public class Ticket
{
    [ThreadStatic] public static int Next;
    public readonly int Value;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Ticket() => Value = Next == Fee.Ask ? 0 - Fee.Where(".ctor") : Next + 1;
}

/// <summary>Ways to make code at run time. Each result calls its method once, and adds 1.</summary>
public static class Callers
{
    static readonly MethodInfo of = typeof(Fee).GetMethod(nameof(Fee.Of))!;
    static readonly ParameterExpression value = Expression.Parameter(typeof(int));
    public static DynamicMethod? Last;
    public static AssemblyLoadContext? Context;

    static Func<int, int> Compile(Expression body) => Expression.Lambda<Func<int, int>>(body, value).Compile();

    public static Func<int, int> Compiled() => Compile(Expression.Call(of, value));

    public static Func<int, int> Outer() => Compile(Expression.Call(typeof(Fee), nameof(Fee.Outer), null, value));

    public static Func<int, int> Generic() => Compile(
        Expression.Call(typeof(Fee), nameof(Fee.OfAny), [typeof(long)], Expression.Constant(1L), value));

    public static Func<int, int> TryCatch() => Compile(Expression.TryCatch(
        Expression.Call(of, value), Expression.Catch(typeof(IOException), Expression.Constant(0))));

    /// <summary>The inner lambda gets a new delegate at each call.</summary>
    public static Func<int, int> Nested() => Compile(Expression.Call(
        typeof(Callers), nameof(Apply), null, Expression.Lambda<Func<int>>(Expression.Call(of, value))));

    public static Func<int, int> NestedGeneric() => Compile(Expression.Call(
        typeof(Callers), nameof(Apply), null, Expression.Lambda<Func<int>>(
            Expression.Call(typeof(Fee), nameof(Fee.OfAny), [typeof(string)], Expression.Constant(""), value))));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Apply(Func<int> inner) => inner();

    /// <summary>It is compiled when its first delegate is made.</summary>
    static DynamicMethod Emit(string name, MethodInfo callee)
    {
        var method = new DynamicMethod(name, typeof(int), [typeof(int)], restrictedSkipVisibility: true);
        Forward(method.GetILGenerator(), callee);
        return method;
    }

    static void Forward(ILGenerator il, MethodInfo callee)
    {
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Call, callee);
        il.Emit(OpCodes.Ret);
    }

    public static Func<int, int> Emitted() => (Last = Emit("Emitted", of)).CreateDelegate<Func<int, int>>();

    /// <summary>One more delegate for the last emitted method, far from it in the heap.</summary>
    public static Func<int, int> Second()
    {
        for (int i = 0; i < 4000; i++)
            GC.KeepAlive(new byte[1000]);
        return Last!.CreateDelegate<Func<int, int>>();
    }

    public static Func<int, int> Multicast() => Delegate.Combine((Func<int, int>)Math.Sign, Compiled()) as Func<int, int>
        ?? throw new InvalidOperationException();

    public static Func<int, int> Cloned() => (Func<int, int>)Compiled().Clone();

    /// <summary>It is compiled at its first call.</summary>
    public static Func<int, int> Lazy()
    {
        var method = new DynamicMethod("Lazy", typeof(int), [typeof(int)], typeof(Callers));
        Forward(method.GetILGenerator(), of);
        return method.CreateDelegate<Func<int, int>>();
    }

    public static Func<int, int> Invoked()
    {
        DynamicMethod method = Emit("Invoked", of);
        return number => (int)method.Invoke(null, [number])!;
    }

    public static Func<int, int> CallSite() => number => Fee.Of((dynamic)number);

    public static Func<int, int> Reflected() => number => (int)of.Invoke(null, [number])!;

    public static Func<int, int> Container()
    {
        IServiceProvider services = new ServiceCollection().AddTransient<Ticket>().BuildServiceProvider();
        return number =>
        {
            Ticket.Next = number;
            return services.GetRequiredService<Ticket>().Value;
        };
    }

    public static Func<int, int> Factory()
    {
        IServiceProvider services = new ServiceCollection().BuildServiceProvider();
        ObjectFactory create = ActivatorUtilities.CreateFactory(typeof(Ticket), []);
        return number =>
        {
            Ticket.Next = number;
            return ((Ticket)create(services, null)).Value;
        };
    }

    static Func<int, int> Build(AssemblyBuilderAccess access)
    {
        TypeBuilder type = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Built"), access)
            .DefineDynamicModule("Built").DefineType("Built", TypeAttributes.Public);
        MethodBuilder method = type.DefineMethod(
            "Charge", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(int)]);
        Forward(method.GetILGenerator(), of);
        return type.CreateType().GetMethod("Charge")!.CreateDelegate<Func<int, int>>();
    }

    public static Func<int, int> Built() => Build(AssemblyBuilderAccess.Run);

    public static Func<int, int> BuiltCollectible() => Build(AssemblyBuilderAccess.RunAndCollect);

    static Type LoadPlugin(bool collectible) => (Context = new AssemblyLoadContext(null, collectible))
        .LoadFromAssemblyPath(Path.Combine(AppContext.BaseDirectory, "generated_plugin.dll"))
        .GetType("Generated.Plugin")!;

    public static Func<int, int> Plugin() => LoadPlugin(false).GetMethod("Charge")!.CreateDelegate<Func<int, int>>();

    public static Func<int, int> CollectiblePlugin() =>
        LoadPlugin(true).GetMethod("Charge")!.CreateDelegate<Func<int, int>>();

    public static Func<int, int> OverCollectible() =>
        Compile(Expression.Call(of, Expression.Call(LoadPlugin(true).GetMethod("Same")!, value)));

    /// <summary>One dynamic method that calls another, which is compiled by then.</summary>
    public static Func<int, int> Direct()
    {
        DynamicMethod callee = Emit("Callee", of);
        callee.CreateDelegate<Func<int, int>>();
        return Emit("Caller", callee).CreateDelegate<Func<int, int>>();
    }
}
