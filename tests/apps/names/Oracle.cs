using System.Collections.Immutable;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Names;

/// <summary>Prints assemblies as System.Reflection.Metadata reads them. Numbers are in hex.</summary>
static class Oracle
{
    static readonly StreamWriter output = new(Console.OpenStandardOutput(), bufferSize: 1 << 16);
    static readonly HashSet<Guid> seen = [];

    public static void Run(string what, string[] paths)
    {
        var all = new EnumerationOptions { RecurseSubdirectories = true };
        foreach (string path in paths.SelectMany(p => Directory.Exists(p) ? Directory.GetFiles(p, "*.dll", all) : [p]))
        {
            using var pe = new PEReader(File.OpenRead(path));
            if (what == "metadata")
                PrintMetadata(pe, pe.GetMetadataReader());
            else if (pe.HasMetadata)
                PrintLines(pe, path);
        }
        output.Flush();
    }

    static string Token(EntityHandle handle) => handle.IsNil ? "0" : $"{MetadataTokens.GetToken(handle):x}";

    static void Line(EntityHandle handle, string text) => output.WriteLine($"{Token(handle)} {text}");

    static string List<T>(IEnumerable<T> items, Func<T, string> spell) =>
        $"[{string.Concat(items.Select(item => spell(item) + ";"))}]";

    static void PrintMetadata(PEReader pe, MetadataReader md)
    {
        string S(StringHandle handle) => md.GetString(handle);
        string Generics(GenericParameterHandleCollection all) => List(all, h => S(md.GetGenericParameter(h).Name));
        var types = new Types();

        AssemblyDefinition assembly = md.GetAssemblyDefinition();
        output.WriteLine($"{S(assembly.Name)} {assembly.Version} " +
            Convert.ToHexString(md.GetGuid(md.GetModuleDefinition().Mvid).ToByteArray()));
        foreach (var h in md.AssemblyReferences)
            Line(h, $"{S(md.GetAssemblyReference(h).Name)} {md.GetAssemblyReference(h).Version}");
        foreach (var (h, t) in md.TypeReferences.Select(h => (h, md.GetTypeReference(h))))
            Line(h, $"{S(t.Namespace)} {S(t.Name)} {Token(t.ResolutionScope)}");
        foreach (var (h, t) in md.ExportedTypes.Select(h => (h, md.GetExportedType(h))))
            Line(h, $"{S(t.Namespace)} {S(t.Name)} {Token(t.Implementation)}");
        foreach (var (h, t) in md.TypeDefinitions.Select(h => (h, md.GetTypeDefinition(h))))
            Line(h, $"{S(t.Namespace)} {S(t.Name)} {Token(t.GetDeclaringType())} {(uint)t.Attributes:x} " +
                Token(t.BaseType) + Generics(t.GetGenericParameters()) +
                List(t.GetInterfaceImplementations(), i => Token(md.GetInterfaceImplementation(i).Interface)) +
                List(t.GetMethodImplementations().Select(md.GetMethodImplementation),
                    i => $"{Token(i.MethodBody)} {Token(i.MethodDeclaration)}") +
                List(t.GetProperties().Select(md.GetPropertyDefinition),
                    p => $"{S(p.Name)} {Token(p.GetAccessors().Getter)} {Token(p.GetAccessors().Setter)}"));
        foreach (var (h, f) in md.FieldDefinitions.Select(h => (h, md.GetFieldDefinition(h))))
            Line(h, $"{Token(f.GetDeclaringType())} {S(f.Name)} {(int)f.Attributes:x} {f.DecodeSignature(types, 0)} " +
                (f.GetDefaultValue().IsNil ? "" : Convert.ToHexString(md.GetBlobBytes(md.GetConstant(f.GetDefaultValue()).Value))));
        foreach (var (h, m) in md.MethodDefinitions.Select(h => (h, md.GetMethodDefinition(h))))
            Line(h, $"{Token(m.GetDeclaringType())} {S(m.Name)} {(int)m.Attributes:x} {(int)m.ImplAttributes:x} " +
                (m.RelativeVirtualAddress == 0 ? "-" : $"{pe.GetSectionData(m.RelativeVirtualAddress).GetReader().ReadByte():x}") +
                $" {types.GetFunctionPointerType(m.DecodeSignature(types, 0))}{Generics(m.GetGenericParameters())}" +
                List(m.GetParameters().Select(md.GetParameter), p => $"{p.SequenceNumber:x} {S(p.Name)}"));
        foreach (var (h, m) in md.MemberReferences.Select(h => (h, md.GetMemberReference(h))))
            Line(h, $"{Token(m.Parent)} {S(m.Name)} " + (m.GetKind() == MemberReferenceKind.Field
                ? m.DecodeFieldSignature(types, 0) : types.GetFunctionPointerType(m.DecodeMethodSignature(types, 0))));
    }

    /// <summary>Only for the first copy of an assembly that has methods and a PDB.</summary>
    static void PrintLines(PEReader pe, string path)
    {
        if (!pe.TryOpenAssociatedPortablePdb(path, p => File.Exists(p) ? File.OpenRead(p) : null, out var provider, out _))
            return;
        using var owner = provider!;
        MetadataReader pdb = owner.GetMetadataReader();
        MetadataReader md = pe.GetMetadataReader();
        if (md.MethodDefinitions.Count == 0 || !seen.Add(md.GetGuid(md.GetModuleDefinition().Mvid)))
            return;
        output.WriteLine($"assembly {path}");
        foreach (DocumentHandle h in pdb.Documents)
            Line(h, pdb.GetString(pdb.GetDocument(h).Name));
        foreach (MethodDebugInformationHandle h in pdb.MethodDebugInformation)
        {
            Line(h.ToDefinitionHandle(), List(pdb.GetMethodDebugInformation(h).GetSequencePoints(),
                p => p.IsHidden ? $"{p.Offset:x} hidden" :
                    $"{p.Offset:x} {p.StartLine:x}:{p.StartColumn:x} {p.EndLine:x}:{p.EndColumn:x} {Token(p.Document)}"));
            PrintLocals(pdb, h.ToDefinitionHandle());
        }
    }

    static readonly Guid hoistedScopes = new("6DA9A61E-F8C7-4874-BE62-68BC5630DF71"),
        tupleNames = new("ED9FDF71-8879-4747-8ED3-FE5EDE3CE710");

    static void PrintLocals(MetadataReader pdb, MethodDefinitionHandle method)
    {
        byte[] Custom(EntityHandle parent, Guid kind) => pdb.GetCustomDebugInformation(parent)
            .Select(pdb.GetCustomDebugInformation).Where(row => pdb.GetGuid(row.Kind) == kind)
            .Select(row => pdb.GetBlobBytes(row.Value)).FirstOrDefault([]);

        foreach (LocalScope scope in pdb.GetLocalScopes(method).Select(pdb.GetLocalScope))
        {
            string range = $"{scope.StartOffset:x}-{scope.EndOffset:x}";
            foreach (var (h, v) in scope.GetLocalVariables().Select(h => (h, pdb.GetLocalVariable(h))))
                Line(h, $"{range} {pdb.GetString(v.Name)} {v.Index:x} {(int)v.Attributes:x} {Convert.ToHexString(Custom(h, tupleNames))}");
            foreach (var (h, c) in scope.GetLocalConstants().Select(h => (h, pdb.GetLocalConstant(h))))
                Line(h, $"{range} {pdb.GetString(c.Name)} {Convert.ToHexString(pdb.GetBlobBytes(c.Signature))}");
        }
        foreach (var (pair, index) in Custom(method, hoistedScopes).Chunk(8).Select((pair, index) => (pair, index)))
            if (BitConverter.ToUInt32(pair, 0) is var start && start + BitConverter.ToUInt32(pair, 4) is var end and > 0)
                Line(method, $"hoisted {index + 1:x} {start:x}-{end:x}");
    }

    /// <summary>Spells a type as its element's number and its parts.</summary>
    class Types : ISignatureTypeProvider<string, int>
    {
        public string GetPrimitiveType(PrimitiveTypeCode code) => $"{(int)code:x}";
        public string GetTypeFromDefinition(MetadataReader md, TypeDefinitionHandle h, byte kind) => $"{kind:x}:{Token(h)}";
        public string GetTypeFromReference(MetadataReader md, TypeReferenceHandle h, byte kind) => $"{kind:x}:{Token(h)}";
        public string GetTypeFromSpecification(MetadataReader md, int _, TypeSpecificationHandle h, byte kind) => $"{kind:x}:{Token(h)}";
        public string GetGenericInstantiation(string type, ImmutableArray<string> arguments) => type + List(arguments, a => a);
        public string GetGenericTypeParameter(int _, int index) => $"13#{index:x}";
        public string GetGenericMethodParameter(int _, int index) => $"1e#{index:x}";
        public string GetArrayType(string element, ArrayShape shape) => $"14#{shape.Rank:x}({element})";
        public string GetSZArrayType(string element) => $"1d({element})";
        public string GetPointerType(string element) => $"f({element})";
        public string GetByReferenceType(string element) => $"10({element})";
        public string GetModifiedType(string modifier, string type, bool required) => type;
        public string GetPinnedType(string type) => type;
        public string GetFunctionPointerType(MethodSignature<string> s) =>
            $"{s.Header.RawValue & 0xf:x}{(s.Header.IsInstance ? "i" : "s")}{s.GenericParameterCount:x} {s.ReturnType}{List(s.ParameterTypes, p => p)}";
    }
}
