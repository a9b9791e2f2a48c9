using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;

namespace Memory;

/// <summary>Nothing in it says whether it is a secret. Only where it is held does.</summary>
public class Note(string text)
{
    public readonly string Text = text;
    public Note? Next, Secret;
    public Dictionary<string, Note>? Below;
    public object? Attachment;
}

public class Locker(List<Note> notes) { public readonly List<Note> Secrets = notes; }
public class Folder(List<Note> notes) { public readonly List<Note> Drafts = notes; }

public enum Slot { Colour, ApiKey }
public record Entry(string Name, object Value);
public record struct Wrapped(long Version, Note Note);
public record struct Access(Note Owner, Note Password);

public static class Notes
{
    static readonly List<object> Places = [];
    static Task<Note>? token;
    static Note? current, password, latest;
    static int hidden, shown;

    static Note Hidden() => new("hunter" + hidden++);
    static Note Shown() => new("plain" + shown++);

    static Dictionary<string, T> Both<T>(Func<Note, T> wrap) =>
        new() { ["Db:Password"] = wrap(Hidden()), ["Db:Host"] = wrap(Shown()) };

    static Dictionary<string, Note> Both() => Both(note => note);

    public static string Counts() => $"{hidden} {shown}";

    public static void Place()
    {
        Places.AddRange([
            Both(),
            Both(note => new List<Note> { note }),
            Both(note => new Wrapped(1, note)),
            Both<object>(note => new Wrapped(1, note)),
            new ConcurrentDictionary<string, Note>(Both()),
            new SortedDictionary<string, Note>(Both()),
            new SortedList<string, Note>(Both()),
            new SortedList<string, Wrapped>(Both(note => new Wrapped(1, note))),
            new Hashtable(Both()),
            Both().ToFrozenDictionary(),
            Both().ToImmutableDictionary(),
            Both().ToLookup(pair => pair.Key, pair => pair.Value),
            Both().GroupBy(pair => pair.Key, pair => pair.Value).ToList().Select(Alone).ToList(),
            Both().ToList(),
            new Dictionary<Slot, Note> { [Slot.ApiKey] = Hidden(), [Slot.Colour] = Shown() },
            new Entry("Cookie", Hidden()),
            new Entry("Accept", Shown()),
            new Access[] { new(Shown(), Hidden()) },
            Sparse(),
            Chain(),
            Tree(4),
            Repeat(),
            ByType(),
        ]);
        current = password = latest = Hidden();
        token = Task.FromResult(Hidden());
    }

    /// <summary>More empty buckets in a row than a probe would pass over.</summary>
    static ConcurrentDictionary<string, Note> Sparse()
    {
        var sparse = new ConcurrentDictionary<string, Note>(1, 1_000_000);
        foreach (var (key, note) in Both())
            sparse[key] = note;
        return sparse;
    }

    static Note Chain()
    {
        Note first = Shown(), last = first;
        for (int i = 0; i < 20; i++)
            last = last.Next = Shown();
        last = last.Secret = Hidden();
        for (int i = 0; i < 20; i++)
            last = last.Next = Hidden();
        return first;
    }

    /// <summary>The groupings of one GroupBy are linked to each other.</summary>
    static IGrouping<string, Note> Alone(IGrouping<string, Note> group) => group.GroupBy(_ => group.Key).Single();

    /// <summary>The inner lists fold onto the outer one, so the locker is on no note's path.</summary>
    static List<Note> Repeat()
    {
        List<Note> notes = [Shown(), Shown()];
        notes[0].Attachment = new Locker([Hidden()]);
        notes[1].Attachment = new Folder([Shown()]);
        return notes;
    }

    /// <summary>More keys than the profiler could learn the names of in one capture.</summary>
    static ConcurrentDictionary<Type, Note> ByType() =>
        new(typeof(object).Assembly.GetExportedTypes().Take(600).Select(type => KeyValuePair.Create(type, Shown())));

    static Note Tree(int levels, bool isSecret = false)
    {
        Note note = isSecret ? Hidden() : Shown();
        if (levels > 0)
            note.Below = new() { ["section"] = Tree(levels - 1, isSecret), ["secrets"] = Tree(levels - 1, true) };
        return note;
    }

    /// <summary>Only a stack leads to these, so they are read through checks.</summary>
    public static void PlaceOnStack()
    {
        using var isSet = new ManualResetEventSlim();
        new Thread(() =>
        {
            object local = Make();
            isSet.Set();
            Thread.Sleep(Timeout.Infinite);
            GC.KeepAlive(local);
        }) { IsBackground = true }.Start();
        isSet.Wait();

        // On another thread, so that this one's stack has no stale word for a note itself.
        static object Make()
        {
            object? made = null;
            var maker = new Thread(() => made = Both());
            maker.Start();
            maker.Join();
            return made!;
        }
    }
}
