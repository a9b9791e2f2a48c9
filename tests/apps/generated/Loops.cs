using System.Linq.Expressions;
using System.Runtime.CompilerServices;

namespace Generated;

/// <summary>Calls that go on until they are told to stop, with Fee.Of inlined.</summary>
public static class Loops
{
    public static volatile bool Stop;
    public static volatile int Turns;

    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    public static void Sleeping()
    {
        while (!Stop)
        {
            Turns = Fee.Of(Turns);
            Thread.Sleep(1);
        }
    }

    /// <summary>It starts unoptimized, and the runtime replaces its code as it runs.</summary>
    public static void Replaced()
    {
        for (int i = 0; !Stop; i = Fee.Of(i))
        {
            if (i > 1_000_000)
                Turn();
        }
    }

    /// <summary>It calls Fee.Of and has no copy of it.</summary>
    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    public static void Calling()
    {
        while (!Stop)
        {
            Turns = Fee.Of(Turns);
            Thread.Sleep(1);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Turn()
    {
        Turns++;
        Thread.Sleep(1);
        return Stop;
    }

    /// <summary>It runs generated code once, and then waits just where that code ran.</summary>
    public static void AfterCompiled()
    {
        Func<int, int> compiled = Callers.Compiled();
        compiled(Fee.Ask);
        while (!Turn()) { }
        GC.KeepAlive(compiled);
    }

    static void RunCompiled(Expression isOver)
    {
        LabelTarget end = Expression.Label();
        ParameterExpression sum = Expression.Variable(typeof(int));
        Expression.Lambda<Action>(Expression.Block([sum], Expression.Loop(Expression.Block(
            Expression.Assign(sum, Expression.Call(typeof(Fee), nameof(Fee.Of), null,
                Expression.And(sum, Expression.Constant(0xff)))),
            Expression.IfThen(isOver, Expression.Break(end))), end))).Compile()();
    }

    public static void CompiledSleeping() => RunCompiled(Expression.Call(typeof(Loops), nameof(Turn), null));

    public static void CompiledSpinning() => RunCompiled(Expression.Call(typeof(Loops), nameof(Spin), null));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static bool Spin()
    {
        Turns = 1;
        return Stop;
    }
}
