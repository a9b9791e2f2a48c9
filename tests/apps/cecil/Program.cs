using System.Reflection.Metadata;
using System.Security.Cryptography;
using Mono.Cecil;
using Mono.Cecil.Cil;

public static class Program
{
    static void Main() => Harness.Commands.Serve(typeof(Program));

    /// <summary>Each line of these files of the library, as a list for `at`. The files' names are joined by commas.</summary>
    public static string Places(string files)
    {
        using var provider = MetadataReaderProvider.FromPortablePdbStream(
            File.OpenRead(Path.ChangeExtension(typeof(ReaderParameters).Assembly.Location, "pdb")));
        var pdb = provider.GetMetadataReader();
        var places = pdb.MethodDebugInformation.SelectMany(method => pdb.GetMethodDebugInformation(method).GetSequencePoints())
            .Where(point => !point.IsHidden)
            .Select(point => (File: pdb.GetString(pdb.GetDocument(point.Document).Name).Split('/', '\\')[^1], point.StartLine))
            .Where(place => files.Split(',').Contains(place.File)).Distinct().Order();
        return string.Join(',', places.Select(place => $"'{place.File}:{place.StartLine}'"));
    }

    /// <summary>Reads an assembly with its symbols, writes both again, and returns their hash.</summary>
    public static string Copy(string path)
    {
        using var module = Mono.Cecil.ModuleDefinition.ReadModule(path, new ReaderParameters(ReadingMode.Immediate)
        {
            SymbolReaderProvider = new PortablePdbReaderProvider(),
        });
        MemoryStream image = new(), symbols = new();
        module.Write(image, new WriterParameters { SymbolWriterProvider = new PortablePdbWriterProvider(), SymbolStream = symbols });
        return Convert.ToHexString(SHA256.HashData([.. image.ToArray(), .. symbols.ToArray()]));
    }

    /// <summary>Reads ever longer starts of an assembly, and returns what each throws.</summary>
    public static string ReadTruncated(string path)
    {
        byte[] bytes = File.ReadAllBytes(path);
        return string.Join(',', Enumerable.Range(0, 12).Select(part =>
        {
            try
            {
                var stream = new MemoryStream(bytes, 0, bytes.Length * part * part / 150);
                return $"{Mono.Cecil.ModuleDefinition.ReadModule(stream, new(ReadingMode.Immediate)).Types.Count}";
            }
            catch (Exception e)
            {
                return $"{e.GetType().Name} in {e.TargetSite?.Name}";
            }
        }));
    }
}
