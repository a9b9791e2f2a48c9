using System.Runtime.CompilerServices;

Harness.Commands.Serve(typeof(Script));

public interface ILink
{
    int Length();
}

public class Node(Node? next) : ILink
{
    public readonly Node? Next = next;
    readonly ILink? link = next;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Length() => link == null ? 1 : 1 + link.Length();
}

/// <summary>Each gives the length of a list.</summary>
public static class Deep
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    static readonly Func<Node?, int> again = Delegated;

    [MethodImpl(Apart)]
    public static int Plain(Node? node) => node == null ? 0 : 1 + Plain(node.Next);

    [MethodImpl(Apart)]
    public static int Even(Node? node) => node == null ? 0 : 1 + Odd(node.Next);

    [MethodImpl(Apart)]
    static int Odd(Node? node) => node == null ? 0 : 1 + Even(node.Next);

    [MethodImpl(Apart)]
    public static int Delegated(Node? node) => node == null ? 0 : 1 + again(node.Next);

    [MethodImpl(Apart)]
    public static int Generic<T>(Node? node) => node == null ? 0 : 1 + Generic<T>(node.Next);

    /// <summary>The JIT makes a loop of it, which it would not with NoInlining.</summary>
    public static int Loop(Node? node, int sum)
    {
        if (node == null)
            return Bottom(sum);
        return Loop(node.Next, sum + 1);
    }

    /// <summary>The JIT makes tail calls between these two.</summary>
    public static int Ping(Node? node, int sum) => node == null ? sum : Pong(node.Next, sum + 1);

    static int Pong(Node? node, int sum) => node == null ? sum : Ping(node.Next, sum + 1);

    /// <summary>A loop too, which calls its inlined method only at the very end.</summary>
    public static int Inliner(Node? node, int sum) => node == null ? Last(sum) : Inliner(node.Next, sum + 1);

    static int Last(int sum) => Bottom(sum);

    public static bool CountsFrames;
    public static int FrameCount;

    [MethodImpl(Apart)]
    static int Bottom(int sum)
    {
        FrameCount = CountsFrames ? new System.Diagnostics.StackTrace().FrameCount : 0;
        return sum;
    }

    /// <summary>It has no copy of its callee, and so keeps its code when that is probed.</summary>
    [MethodImpl(Apart)]
    public static int Caller(Node? node) => node == null ? 0 : Leaf(1) + Caller(node.Next);

    [MethodImpl(Apart)]
    public static int Leaf(int value) => value;

    public static async Task<int> Awaited(Node? node) => node == null ? 0 : 1 + await Awaited(node.Next);

    [MethodImpl(Apart)]
    public static int Root(Node? node) => Plain(node) + Leaf(0);
}

public static class Script
{
    static readonly Dictionary<string, Func<Node, int>> shapes = new()
    {
        ["Plain"] = Deep.Plain,
        ["Even"] = Deep.Even,
        ["Length"] = node => node.Length(),
        ["Delegated"] = Deep.Delegated,
        ["Generic"] = Deep.Generic<int>,
        ["Loop"] = node => Deep.Loop(node, 0),
        ["Ping"] = node => Deep.Ping(node, 0),
        ["Inliner"] = node => Deep.Inliner(node, 0),
        ["Caller"] = Deep.Caller,
        ["Awaited"] = node => Deep.Awaited(node).Result,
        ["Root"] = Deep.Root,
    };

    /// <summary>Runs on a new thread with a stack of that size, or for 0 on the main thread.</summary>
    public static int Run(string shape, int depth, int stackKb)
    {
        var list = new Node(null);
        for (int i = 1; i < depth; i++)
            list = new Node(list);
        if (stackKb == 0)
            return shapes[shape](list);
        int length = 0;
        var thread = new Thread(() => length = shapes[shape](list), stackKb * 1024);
        thread.Start();
        thread.Join();
        return length;
    }

    /// <summary>Returns once the JIT has made loops of these two, as it does when they are warm.</summary>
    public static void Warm()
    {
        Deep.CountsFrames = true;
        foreach (string shape in new[] { "Inliner", "Loop" })
            while (FramesAtBottom(shape, 50) != FramesAtBottom(shape, 1))
                Thread.Sleep(5);
        Deep.CountsFrames = false;
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static int FramesAtBottom(string shape, int depth)
    {
        Run(shape, depth, 0);
        return Deep.FrameCount;
    }
}
