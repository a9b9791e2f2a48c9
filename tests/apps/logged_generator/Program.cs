// usage: logged_generator SEED METHODS OUTPUT.cs
// Writes the random methods of the app `logged`.

// Rare shapes for which an optimizing compiler's PDB misleads. A change to MethodWriter needs new ones.
(int Seed, int Number)[] rarities =
[
    (2, 4), // a closure and a local have one slot
    (3, 39), // a variable of a `case` takes over another's field
    (4, 20), // an iterator's `finally` has the outdated field of a captured parameter
    (8, 82), // a closure's field is cleared long after its block
];

int seed = int.Parse(args[0]);
var source = new List<string> { "#pragma warning disable", "namespace Logged;" };
var writer = new MethodWriter(seed, source);
List<string> calls = [.. Enumerable.Range(0, int.Parse(args[1])).Select(writer.WriteMethod)];
foreach (var rare in rarities.Where(rare => rare.Seed != seed))
{
    List<string> lines = [];
    writer = new MethodWriter(rare.Seed, lines, lastId: rare.Seed * 100_000);
    for (int number = 0; number < rare.Number; number++)
        writer.WriteMethod(number);
    lines.Clear();
    calls.Add(writer.WriteMethod(rare.Number));
    source.AddRange(lines);
}
source.AddRange(["static class Calls", "{", "public static readonly (string, Action)[] All = [", .. calls, "];", "}"]);
File.WriteAllLines(args[2], source);
