// usage: logged_generator SEED METHODS OUTPUT.cs
// Writes the random methods of the app `logged`.
var random = new Random(int.Parse(args[0]));
var source = new List<string> { "#pragma warning disable", "namespace Logged;" };
var calls = new List<string>();
var writer = new MethodWriter(random, source);
for (int number = 0; number < int.Parse(args[1]); number++)
    calls.Add(writer.WriteMethod(number));
source.AddRange(["static class Calls", "{", "public static readonly (string, Action)[] All = [", .. calls, "];", "}"]);
File.WriteAllLines(args[2], source);
