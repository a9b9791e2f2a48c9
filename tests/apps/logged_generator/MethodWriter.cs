/// <param name="Id">Names are used again in other blocks, so the app's log knows a variable by this.</param>
/// <param name="IsOnStack">Nothing captures it, as nothing can a ref or a span.</param>
/// <param name="HiddenInLevel">The PDB has no scope for a captured variable of a `case` or a filter, so only lambdas show it.</param>
record Variable(string Name, int Id, string Type, bool IsReadOnly = false, bool IsOnStack = false, int HiddenInLevel = -1);

/// <summary>What the place that is being written allows. `Level` counts the functions around it.</summary>
record struct Context(bool IsAsync, bool IsIterator, int Level = 0, bool InHandler = false, bool InFinally = false,
    bool IsCaught = false, bool InLoop = false, bool IsGeneric = false, bool AwaitsInFinally = false);

/// <summary>
/// Every assignment also tells the log its value, so the log never reads a variable, and an optimizing
/// compiler is as free as in real code. A line that starts with Log.At says which variables are in
/// scope, and which of them C# takes as definitely assigned.
/// </summary>
class MethodWriter(int seed, List<string> source, int lastId = 0)
{
    readonly Random random = new(seed);
    List<Variable> scope = [];
    HashSet<Variable> sure = [];
    Context context;
    int depth, namesInBlock, statementsLeft;

    /// <summary>Returns a tuple in C#: its name, and a lambda that calls it.</summary>
    public string WriteMethod(int number)
    {
        context = new(IsAsync: number % 6 is 1 or 3 or 4, IsIterator: number % 6 is 2 or 4,
            IsGeneric: number % 5 < 2, AwaitsInFinally: number % 6 is 3 or 4);
        (scope, sure, namesInBlock, statementsLeft) = ([], [], 0, 28);
        var parameters = new List<Variable> { Declare("int"), Declare("string") };
        if (context.IsGeneric)
            parameters.Add(Declare("T"));
        string typeArgument = OneOf("string", "long", "Pair");
        var arguments = parameters.Select(p => NewValue(p with { Type = p.Type == "T" ? typeArgument : p.Type })).ToList();
        var declared = parameters.Select(p => $"{p.Type} {p.Name}").ToList();
        if (!context.IsAsync && !context.IsIterator)
        {
            Variable byRef = Declare("int", isOnStack: true);
            declared.Add($"ref int {byRef.Name}");
            arguments.Add($"ref Log.Cell({byRef.Id})");
        }

        string result = context.IsIterator ? context.IsAsync ? "IAsyncEnumerable<int>" : "IEnumerable<int>"
            : context.IsAsync ? OneOf("Task<int>", "ValueTask<int>") : "int";
        string name = context.IsIterator ? "Yields" : context.AwaitsInFinally ? "Lingers" : "Returns";
        var (ofType, ofMethod) = !context.IsGeneric ? ("", "") : number % 5 == 0 ? ("<T>", "") : ("", "<T>");
        bool isStatic = Chance(2);
        source.Add($"{OneOf("class", "class", "struct")} Subject{seed}_{number}{ofType} {{");
        if (Chance(2))
            source.Add("[System.Runtime.CompilerServices.SkipLocalsInit]");
        source.Add($"public {(isStatic ? "static " : "")}{(context.IsAsync ? "async " : "")}{result} " +
            $"{name}{ofMethod}({string.Join(", ", declared)})");
        Block(() => { Statements(12); Return(); });
        source.Add("}");
        string type = $"Subject{seed}_{number}{ofType.Replace("T", typeArgument)}";
        return $"(\"{name}\", () => Driver.Finish({(isStatic ? type : $"new {type}()")}.{name}({string.Join(", ", arguments)}))),";
    }

    bool Chance(int oneIn) => random.Next(oneIn) == 0;
    T OneOf<T>(params T[] choices) => choices[random.Next(choices.Length)];
    Variable? Any(Func<Variable, bool> fits) => scope.Where(fits).ToArray() is { Length: > 0 } all ? OneOf(all) : null;
    string AnyType() => context.IsGeneric && Chance(4) ? "T" : OneOf("int", "int", "string", "string", "long", "Pair", "int?");
    static string NewValue(Variable v) => $"Log.New<{v.Type}>({v.Id})";

    Variable Name(string type, bool isReadOnly = false, bool isOnStack = false) =>
        new($"v{depth}_{namesInBlock++}", ++lastId, type, isReadOnly, isOnStack);

    Variable NameOfClause(string type) => Chance(3) ? Name(type, isReadOnly: true) with { HiddenInLevel = context.Level }
        : Name(type, isReadOnly: true, isOnStack: true);

    Variable Declare(string type, bool isReadOnly = false, bool isOnStack = false) => Add(Name(type, isReadOnly, isOnStack));

    Variable Add(Variable variable, bool isSure = true)
    {
        scope.Add(variable);
        if (isSure)
            sure.Add(variable);
        return variable;
    }

    bool IsRequired(Variable v) => sure.Contains(v) && v.HiddenInLevel != context.Level && !InIteratorsFinally;

    /// <summary>Such a block is a method of its own, for which the PDB has no scopes.</summary>
    bool InIteratorsFinally => context is { InFinally: true, IsIterator: true, IsAsync: false };

    void Line(string statement, string mark = "At") =>
        source.Add($"Log.{mark}(\"{string.Join(' ', scope.Select(v => $"{v.Name}:{v.Id}:{(IsRequired(v) ? 1 : 0)}"))}\"); {statement}");

    /// <summary>Returns the variables that were definitely assigned at its end.</summary>
    HashSet<Variable> Scope(Action write, Context? inner = null)
    {
        var outer = (scope, sure, context, namesInBlock);
        (scope, sure, context, namesInBlock) = ([.. scope], [.. sure], inner ?? context, 0);
        depth++;
        write();
        depth--;
        HashSet<Variable> assigned = sure;
        (scope, sure, context, namesInBlock) = outer;
        return assigned;
    }

    HashSet<Variable> Block(Action? write = null, Context? inner = null) => Scope(() =>
    {
        source.Add("{");
        if (Chance(8))
            Constant();
        (write ?? (() => Statements(1 + random.Next(4))))();
        source.Add("}");
    }, inner);

    void Statements(int count)
    {
        for (int i = 0; i < count; i++)
        {
            if (--statementsLeft > 0 && depth < 7 && Chance(3))
                OneOf<Action>(If, If, Loop, Loop, Try, Try, Switch, Pattern, Using, Function, Function)();
            else
                OneOf<Action>(Initialize, Initialize, LeaveUnassigned, Assign, Assign, Use, Use, Pause, Pause, Jump, Rarity)();
        }
        Use();
    }

    void Constant()
    {
        Variable constant = Declare("const", isReadOnly: true, isOnStack: true);
        source.Add($"const int {constant.Name} = {constant.Id}; Log.Set({constant.Id}, {constant.Name});");
    }

    void Initialize()
    {
        Variable v = Name(AnyType());
        Line(OneOf($"{v.Type} {v.Name} = {NewValue(v)};", $"var {v.Name} = {NewValue(v)};", $"Log.Out({v.Id}, out {v.Type} {v.Name});",
            $"{v.Type} {v.Name} = default; Log.Set<{v.Type}>({v.Id}, default);"));
        Add(v);
    }

    void LeaveUnassigned()
    {
        Variable v = Name(AnyType());
        Line($"{v.Type} {v.Name}; Log.Forget({v.Id}); " + OneOf("", $"_ = Log.Flip() && Log.Out({v.Id}, out {v.Name});"));
        Add(v, isSure: false);
    }

    void Assign()
    {
        if ((Any(v => !v.IsReadOnly && !sure.Contains(v)) ?? Any(v => !v.IsReadOnly)) is not { } v)
            return;
        Line(OneOf($"{v.Name} = {NewValue(v)};", $"Log.Out({v.Id}, out {v.Name});",
            $"{v.Name} = default; Log.Set<{v.Type}>({v.Id}, default);"));
        sure.Add(v);
    }

    void Use() => Line(Any(sure.Contains) is { } v ? $"Log.Use({v.Name});" : "");

    void Pause()
    {
        if (context.IsIterator && !context.InHandler && !context.IsCaught && Chance(2))
            Line("yield return 1;");
        else if (context.IsAsync && (context.AwaitsInFinally || !context.InFinally))
            Line("await Driver.Pause();");
        else
            Rarity();
    }

    void Rarity()
    {
        if (context.IsAsync || context.IsIterator || Chance(3))
        {
            Variable first = Name("int"), second = Name("string");
            Line($"var ({first.Name}, {second.Name}) = ({NewValue(first)}, {NewValue(second)});");
            Add(first);
            Add(second);
            return;
        }
        bool isRef = Chance(2);
        Variable v = Name(isRef ? "int" : "span", isReadOnly: !isRef, isOnStack: true);
        Line(isRef ? $"ref int {v.Name} = ref Log.Cell({v.Id});"
            : $"Span<int> {v.Name} = {(context.InHandler || Chance(2) ? "new" : "stackalloc")} int[2]; Log.Fill({v.Id}, {v.Name});");
        Add(v);
    }

    void Return() => Line(context.IsIterator ? "yield break;" : "return 1;", context.Level > 0 ? "At" : "Exit");

    void Jump()
    {
        bool mayLeave = !context.InFinally, mayThrow = context.IsCaught || (mayLeave && context.Level == 0);
        if (!mayThrow && !mayLeave)
            return;
        source.Add($"if (Log.OneIn({(context.IsCaught ? 2 : 8)}))");
        Block(() =>
        {
            if (mayThrow && (!mayLeave || context.IsCaught || Chance(2)))
                Line(OneOf("throw Log.Failure();", "Log.Fail();"), context.IsCaught ? "At" : "Exit");
            else if (context.InLoop)
                Line(OneOf("break;", "continue;"));
            else
                Return();
        });
    }

    void If()
    {
        source.Add("if (Log.Flip())");
        HashSet<Variable> assigned = Block();
        if (Chance(2))
            return;
        source.Add("else");
        sure.UnionWith(assigned.Intersect(Block()));
    }

    void Loop() => Scope(() =>
    {
        Variable v = Declare("int", isReadOnly: true);
        source.Add(OneOf($"for (int {v.Name} = Log.Set({v.Id}, 0); {v.Name} < 3; {v.Name} = Log.Set({v.Id}, {v.Name} + 1))",
            $"foreach (int {v.Name} in Log.Each({v.Id}))", $"while (Log.Out({v.Id}, out int {v.Name}) && !Log.OneIn(3))"));
        Block();
    }, context with { InLoop = true });

    void Try()
    {
        bool hasCatch = !Chance(3);
        source.Add("try");
        HashSet<Variable> assigned = Block(() => { Statements(1); Jump(); Statements(1); },
            context with { IsCaught = context.IsCaught || hasCatch });
        if (hasCatch && Chance(2))
            assigned.IntersectWith(Catch(" when (Log.Flip())"));
        if (hasCatch)
            assigned.IntersectWith(Catch(""));
        if (!hasCatch || Chance(3))
        {
            source.Add("finally");
            var atEnd = Block(inner: context with { InHandler = true, InFinally = true, IsCaught = false, InLoop = false });
            if (!context.IsIterator || context.IsAsync)
                assigned.UnionWith(atEnd);
        }
        sure.UnionWith(assigned);
    }

    HashSet<Variable> Catch(string filter) => Scope(() =>
    {
        Variable v = Add(filter == "" ? Name("Failure", isReadOnly: true) : NameOfClause("Failure"));
        source.Add($"catch (Failure {v.Name}){filter}");
        sure = Block(() => { source.Add($"Log.Caught({v.Id});"); Statements(2); });
    }, context with { InHandler = true });

    void Switch() => Scope(() =>
    {
        Variable number = NameOfClause("int"), text = NameOfClause("string");
        source.AddRange([$"switch (Log.Either({number.Id}, {text.Id}))", "{"]);
        foreach (Variable? v in new[] { number, text, null })
        {
            source.Add(v is null ? "default:" : $"case {v.Type} {v.Name}{OneOf("", " when Log.Flip()")}:");
            var outer = (scope, sure);
            (scope, sure) = ([.. scope], [.. sure]);
            if (v is not null)
                Add(v);
            if (Chance(2))
                Block();
            else
                Statements(2);
            (scope, sure) = outer;
            source.Add("break;");
        }
        source.Add("}");
    });

    void Pattern()
    {
        Variable v = Add(Name(OneOf("int", "string"), isReadOnly: true), isSure: false);
        source.Add($"if (Log.Either({(v.Type == "int" ? $"{v.Id}, 0" : $"0, {v.Id}")}) is {v.Type} {v.Name})");
        Block(() => { sure.Add(v); Statements(2); });
    }

    void Using() => Scope(() =>
    {
        Variable v = Declare("Resource", isReadOnly: true);
        source.Add($"{(context.AwaitsInFinally && Chance(2) ? "await " : "")}using (var {v.Name} = {NewValue(v)})");
        Block();
    });

    /// <summary>It reads what it captures first, since a function sees only the variables that it uses.</summary>
    void Function()
    {
        bool isLambda = Chance(2), isAsync = context.IsAsync && (context.AwaitsInFinally || !context.InFinally) && Chance(2);
        Variable function = Name("delegate", isReadOnly: true, isOnStack: true);
        string result = isAsync ? "Task<int>" : "int", modifier = isAsync ? "async " : "";
        int parameterId = 0;
        Scope(() =>
        {
            scope.RemoveAll(v => v.IsOnStack || Chance(2));
            string uses = string.Concat(scope.Where(sure.Contains).Select(v => $"Log.Use({v.Name}); "));
            Variable parameter = Declare("int");
            parameterId = parameter.Id;
            source.Add(isLambda ? $"Func<int, {result}> {function.Name} = {modifier}{parameter.Name} =>"
                : $"{modifier}{result} {function.Name}(int {parameter.Name})");
            Block(() => { source.Add(uses); Statements(3); Return(); });
        }, new(isAsync, IsIterator: false, Level: context.Level + 1, IsGeneric: context.IsGeneric, AwaitsInFinally: isAsync));
        if (isLambda)
            source.Add($"; Log.Set({Add(function).Id}, {function.Name});");
        for (int calls = 1 + random.Next(2); calls > 0; calls--)
        {
            Line($"{(isAsync ? "await " : "")}{function.Name}(Log.New<int>({parameterId}));");
            Assign();
        }
    }
}
