using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Reflection;
using System.Text.Json;

/// <summary>Makes every public collection and exception of the shared frameworks that can be made.</summary>
static class Sweep
{
    static readonly Type[] types = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")!).Split(':')
        .Select(Path.GetFileNameWithoutExtension)
        .Where(name => name!.StartsWith("System.") || name.StartsWith("Microsoft."))
        .SelectMany(name => Try(() => Assembly.Load(name!).GetExportedTypes()) ?? [])
        .Distinct().OrderBy(type => type.FullName).ToArray();

    static T? Try<T>(Func<T> make) where T : class
    {
        try { return make(); }
        catch (Exception) { return null; }
    }

    static Type? Close(Type type) => !type.IsGenericTypeDefinition ? type
        : Try(() => type.MakeGenericType(type.GetGenericArguments().Select(_ => typeof(string)).ToArray()));

    /// <summary>Null for a type of which we have no harmless value.</summary>
    static object? Argument(Type type, int seed)
    {
        object[] candidates =
        [
            $"text{seed}", 3 + seed, true, new InvalidOperationException("inner"), new List<string> { "b", "a" },
            new[] { "b", "a" }, new Dictionary<string, string> { ["b"] = "1", ["a"] = "2" },
            new Exception[] { new ArgumentNullException("one"), new JsonException("two") },
            new ObservableCollection<string> { "b", "a" }, new HashSet<string> { "b", "a" },
        ];
        return type.IsEnum ? Activator.CreateInstance(type) : candidates.FirstOrDefault(type.IsInstanceOfType);
    }

    static object?[]? Arguments(MethodBase method, int seed)
    {
        object?[] arguments = method.GetParameters().Select((p, i) => Argument(p.ParameterType, seed + i)).ToArray();
        return arguments.Contains(null) ? null : arguments;
    }

    static object Fill(object collection)
    {
        MethodInfo? add = collection.GetType().GetMethods().FirstOrDefault(method =>
            method.Name is "Add" or "Push" or "Enqueue" or "AddLast" or "TryAdd" && !method.ContainsGenericParameters && Arguments(method, 0) != null);
        for (int seed = 5; add != null && seed > 0; seed -= 2)
            if (Try(() => add.Invoke(collection, Arguments(add, seed))!) is { } grown && grown.GetType() == collection.GetType())
                collection = grown;
        return collection;
    }

    static IEnumerable<(string, object)> Construct(Type wanted) =>
        from open in types
        let type = Close(open)
        where type is { IsAbstract: false, IsByRefLike: false } && wanted.IsAssignableFrom(type)
        from constructor in type.GetConstructors()
        let arguments = Arguments(constructor, 0)
        let made = arguments == null ? null : Try(() => constructor.Invoke(arguments))
        where made != null
        select ($"{type} {constructor}", made);

    // Those that no public constructor gives.
    static IEnumerable<object> Wrappers()
    {
        int[] numbers = [3, 1, 2, 5, 4];
        var table = new Hashtable { ["a"] = 1, ["b"] = 2 };
        var list = new ArrayList(numbers);
        var pairs = numbers.ToDictionary(n => $"k{n}");
        var counted = new SortedSet<int>(numbers).GetViewBetween(2, 3);
        _ = counted.Count;
        var queue = new ConcurrentQueue<int>(Enumerable.Range(0, 3));
        for (int i = 0; i < 80; i++)
            queue.Enqueue(i);
        for (int i = 0; i < 20; i++)
            queue.TryDequeue(out _);
        IReadOnlyList<int> one = [7], two = [7, 8], spread = [.. numbers.Where(n => n > 1)];
        return
        [
            Hashtable.Synchronized(table), ArrayList.Synchronized(list), ArrayList.ReadOnly(list), ArrayList.FixedSize(list),
            ArrayList.ReadOnly((IList)list), ArrayList.Adapter(numbers.ToList()), list.GetRange(1, 2),
            SortedList.Synchronized(new SortedList(table)), Queue.Synchronized(new Queue(list)), Stack.Synchronized(new Stack(list)),
            new SortedSet<int>(numbers).GetViewBetween(2, 3), counted, table.Keys, pairs.Keys, pairs.Values, pairs.AsReadOnly(),
            numbers.AsReadOnly(), numbers.ToImmutableArray(), numbers.ToImmutableList(), numbers.ToImmutableHashSet(),
            numbers.ToImmutableSortedSet(), pairs.ToImmutableDictionary(), pairs.ToImmutableSortedDictionary(),
            ImmutableQueue.CreateRange(numbers), ImmutableStack.CreateRange(numbers), numbers.ToImmutableList().ToBuilder(),
            numbers.ToFrozenSet(), pairs.ToFrozenDictionary(), pairs.Keys.ToFrozenSet(), numbers.ToFrozenDictionary(n => n),
            Enumerable.Range(0, 40).ToFrozenSet(), Enumerable.Range(0, 40).ToFrozenDictionary(n => n * 7), FrozenSet<int>.Empty,
            Enumerable.Range(0, 40).ToFrozenDictionary(n => $"key{n}"), FrozenDictionary<string, int>.Empty,
            numbers.ToLookup(n => n % 2), numbers.GroupBy(n => n % 2).First(), numbers.Where(n => n > 1), numbers.Order(),
            Enumerable.Range(1, 3), queue, one, two, spread, new OwnList { 1, 2 }, new HeaderDictionary(), QueryCollection.Empty,
        ];
    }

    class OwnList : List<int>, IEnumerable
    {
        IEnumerator IEnumerable.GetEnumerator() => this.Select(n => -n).GetEnumerator();
    }

    /// <summary>A question mark stands for an item that is neither text nor a number.</summary>
    static string Spell(object? item) => item switch
    {
        string or int => $"{item}",
        DictionaryEntry entry => $"{Spell(entry.Key)}={Spell(entry.Value)}",
        _ when item?.GetType().Name == "KeyValuePair`2" =>
            $"{Spell(item.GetType().GetProperty("Key")!.GetValue(item))}={Spell(item.GetType().GetProperty("Value")!.GetValue(item))}",
        _ => "?",
    };

    // A synchronized SortedList has no items as an IEnumerable, but has them in a foreach.
    static IEnumerable<object> Items(object collection)
    {
        IEnumerator items = collection is SortedList sorted ? sorted.GetEnumerator() : ((IEnumerable)collection).GetEnumerator();
        while (items.MoveNext())
            yield return items.Current;
    }

    public static Dictionary<string, string[]> ShowCollections()
    {
        var expected = new Dictionary<string, string[]>();
        var all = Construct(typeof(IEnumerable)).Where(made => made.Item2 is not string).Select(made => (made.Item1, Fill(made.Item2)))
            .Concat(Wrappers().Select((wrapper, i) => ($"{wrapper.GetType()} #{i}", wrapper)));
        foreach ((string label, object collection) in all)
        {
            // It is shown first, since enumerating makes some of them bring themselves up to date.
            Probe.Show(label, collection);
            if (Try(() => Items(collection).Take(200).Select(Spell).ToArray()) is { } items)
                expected[label] = items;
        }
        return expected;
    }

    public static Dictionary<string, string> ShowExceptions(bool throws)
    {
        var expected = new Dictionary<string, string>();
        foreach ((string label, object made) in Construct(typeof(Exception)).ToArray())
        {
            if (throws)
                Try<object>(() => Throw((Exception)made));
            else
                Probe.Show(label, made);
            expected[label] = Try(() => ((Exception)made).Message) ?? "";
        }
        return expected;
    }

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static object Throw(Exception exception) => throw exception;
}

public static partial class Program
{
    public static string SweepCollections() => JsonSerializer.Serialize(Sweep.ShowCollections());
    public static string SweepExceptions(bool throws) => JsonSerializer.Serialize(Sweep.ShowExceptions(throws));
}
