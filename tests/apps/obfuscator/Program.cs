// Usage: obfuscator IN.dll OUT.dll same|odd kept|stale|stripped
//
// Renames types, methods and fields as obfuscators do, and keeps the lines in the PDB. With `same`,
// members share a name wherever their signatures differ. With `odd`, names hold what no compiler
// allows. The attributes that name state machines are brought up to date, left as they were, or
// removed with all others of the compiler's. The class Program stays as it is, for the commands.
using Mono.Cecil;
using Mono.Cecil.Cil;

bool odd = args[2] == "odd";
var resolver = new DefaultAssemblyResolver();
resolver.AddSearchDirectory(Path.GetDirectoryName(args[0]));
var module = ModuleDefinition.ReadModule(args[0], new() { ReadSymbols = true, AssemblyResolver = resolver });
TypeDefinition[] types = module.GetTypes().Where(IsRenamed).ToArray();
int count = 0;

// A member of a generic type is referred to by name, so each reference is tied to it beforehand.
var references = types.Concat(module.GetTypes()).Distinct().SelectMany(type => type.Methods)
    .Where(method => method.HasBody).SelectMany(method => method.Body.Instructions)
    .Select(instruction => instruction.Operand is GenericInstanceMethod generic ? generic.ElementMethod : instruction.Operand)
    .OfType<MemberReference>()
    .Where(member => member is not (IMemberDefinition or TypeReference) && member.DeclaringType.GetElementType() is TypeDefinition)
    .Distinct().Select(member => (member, definition: member.Resolve())).ToArray();

foreach (TypeDefinition type in module.GetTypes())
{
    foreach (var owner in type.Methods.Append<ICustomAttributeProvider>(type))
        TreatAttributes(owner);
}
foreach (TypeDefinition type in types)
{
    type.Name = NewName();
    type.Properties.Clear();
    Rename(type.Fields, field => field.FieldType);
    Rename(type.Methods.Where(CanRename), method => (method.ReturnType.FullName, string.Join(",", method.Parameters.Select(p => p.ParameterType.FullName))));
    foreach (ParameterDefinition parameter in type.Methods.SelectMany(method => method.Parameters))
        parameter.Name = "";
}
foreach (var (member, definition) in references)
    member.Name = definition.Name;
module.Write(args[1], new() { WriteSymbols = true, SymbolWriterProvider = new PortablePdbWriterProvider() });

static bool IsRenamed(TypeDefinition type) =>
    type.Name is not ("<Module>" or "Program") && type.Namespace.Split('.')[0] is not ("System" or "Microsoft" or "Harness");

// An override that names what it overrides can have any name.
static bool CanRename(MethodDefinition method) => !method.IsConstructor && (!method.IsVirtual || method.HasOverrides) && !method.IsRuntime;

string NewName()
{
    string[] marks = [" ", "*", "(", ", ", "!", "#1", ":7", "<", "]", "+", "`1", "\u0002 ", "\t"];
    count++;
    return odd ? Convert.ToString(count, 2).Replace('0', '\u200b').Replace('1', '\u202e') + marks[count % marks.Length]
        : $"{(char)('a' + count % 26)}{(char)('a' + count / 26)}";
}

void Rename<T>(IEnumerable<T> members, Func<T, object> signature) where T : IMemberDefinition
{
    foreach (var alike in members.GroupBy(member => signature(member).ToString()))
    {
        char letter = 'a';
        foreach (T member in alike)
            member.Name = odd ? NewName() : $"{letter++}";
    }
}

void TreatAttributes(ICustomAttributeProvider owner)
{
    foreach (CustomAttribute attribute in owner.CustomAttributes.ToArray())
    {
        bool namesMachine = attribute.AttributeType.Name.EndsWith("StateMachineAttribute");
        if (args[3] == "stripped" && (namesMachine || attribute.AttributeType.Name is "CompilerGeneratedAttribute" or "CompilationMappingAttribute"))
            owner.CustomAttributes.Remove(attribute);
        else if (args[3] == "kept" && namesMachine)
            attribute.ConstructorArguments[0] = new(attribute.ConstructorArguments[0].Type, ((TypeReference)attribute.ConstructorArguments[0].Value).Resolve());
    }
}
