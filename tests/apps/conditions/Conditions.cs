using System.Linq.Expressions;
using System.Text.Json;
using Shop;
using static System.FormattableString;
using static Oracle.Samples;

namespace Oracle;

/// <summary>A condition's text, and the same thing in C#.</summary>
record Condition(string Text, Func<Sample, bool> Holds, bool IsOr = false);

/// <summary>Makes random conditions. .NET's own operators say what each means.</summary>
class Conditions(Random random)
{
    record Term<T>(string Text, Func<Sample, T> Of);

    static readonly (string Text, ExpressionType Kind)[] Operators =
    [
        ("==", ExpressionType.Equal), ("!=", ExpressionType.NotEqual),
        ("<", ExpressionType.LessThan), ("<=", ExpressionType.LessThanOrEqual),
        (">", ExpressionType.GreaterThan), (">=", ExpressionType.GreaterThanOrEqual),
    ];

    static readonly Term<int?>[] IntegerPaths =
    [
        new("maybe", s => s.Maybe), new("$return", s => s.Result),
        new("$exception.Code", s => (s.Failure as Refusal)?.Code),
        new("name.Length", s => s.Name?.Length), new("order.Sizes.Length", s => s.Order?.Sizes.Length),
        new("order.Lines.Count", s => s.Order?.Lines.Count),
        new("order.Place.X", s => s.Order?.Place?.X), new("order?.Place.Value.X", s => s.Order?.Place?.X),
        new("order.Lines[1].Quantity", s => s.Order?.Lines.ElementAtOrDefault(1)?.Quantity),
        new("order.Sizes[0]", s => s.Order?.Sizes is [var first, ..] ? first : null),
        new("order.Stock['acme']", s => s.Order?.Stock.TryGetValue("acme", out int n) == true ? n : null),
        new("thing.Quantity", s => (s.Thing as Line)?.Quantity),
    ];

    static readonly Term<decimal?>[] ExactPaths =
    [
        new("price", s => s.Price), new("count", s => s.Count), new("order.Serial", s => s.Order?.Serial),
        new("order.Lines[0].Price", s => s.Order?.Lines.FirstOrDefault()?.Price),
    ];

    static readonly Term<string?>[] TextPaths =
    [
        new("name", s => s.Name), new("order.Tenant", s => s.Order?.Tenant),
        new("order.Customer.Name", s => s.Order?.Customer?.Name),
        new("order.Customer.Referrer.name", s => s.Order?.Customer?.Referrer?.Name),
        new("order.Lines[0].Sku", s => s.Order?.Lines.FirstOrDefault()?.Sku),
        new("order.Notes[Status.Paid]", s => s.Order?.Notes.GetValueOrDefault(Status.Paid)),
        new("order.Source", s => s.Order?.Source?.OriginalString),
        new("$exception.Message", s => s.Failure?.Message),
        new("$exception.Type", s => s.Failure?.GetType().FullName),
    ];

    static readonly string[] Parts = [.. Words, "me", "aacme", "no 1", "Shop.Refusal", "?b=1"];

    T Any<T>(T[] values) => values[random.Next(values.Length)];

    Term<T> Literal<T>(T[] values, Func<T, string> spell)
    {
        T value = Any(values);
        return new(spell(value), _ => value);
    }

    Term<T?> Number<T>(T[] values, string suffix = "") where T : struct =>
        Literal([.. values.Cast<T?>()], value => Invariant($"{value}{Any(["", suffix])}"));

    string Quote(string? text) => text is null ? "null"
        : random.Next(2) == 0 ? JsonSerializer.Serialize(text)
        : $"'{text.Replace(@"\", @"\\").Replace("'", @"\'")}'";

    Condition Compare<T>(Term<T> left, Term<T> right, bool ordered = true)
    {
        if (random.Next(4) == 0)
            (left, right) = (right, left);
        var (text, kind) = Operators[random.Next(ordered ? Operators.Length : 2)];
        ParameterExpression a = Expression.Parameter(typeof(T)), b = Expression.Parameter(typeof(T));
        var holds = Expression.Lambda<Func<T, T, bool>>(Expression.MakeBinary(kind, a, b), a, b).Compile();
        return new($"{left.Text} {text} {right.Text}", s => holds(left.Of(s), right.Of(s)));
    }

    bool keepsText;

    /// <summary>Only one of the longest words can be kept until a call ends; with two it is undecided.</summary>
    Term<string?> TextBeside(Term<string?> first)
    {
        Term<string?> second = Any(TextPaths);
        if (first.Text.StartsWith('$') == second.Text.StartsWith('$'))
            return second;
        if (keepsText)
            return TextBeside(first);
        keepsText = true;
        return second;
    }

    Condition CompareTexts(Term<string?> first) => Compare(first, TextBeside(first), false);

    Condition Search()
    {
        Term<string?> text = Any(TextPaths);
        Term<string?> part = random.Next(4) == 0 ? TextBeside(text) : Literal<string?>(Parts, Quote);
        var (name, holds) = Any<(string, Func<string, string, bool>)>(
        [
            ("Contains", (a, b) => a.Contains(b)),
            ("StartsWith", (a, b) => a.StartsWith(b, StringComparison.Ordinal)),
            ("EndsWith", (a, b) => a.EndsWith(b, StringComparison.Ordinal)),
        ]);
        return new($"{text.Text}.{name}({part.Text})",
            s => text.Of(s) is { } a && part.Of(s) is { } b && holds(a, b));
    }

    Term<int?> StatusName() => Literal([.. Statuses.Select(status => (int?)status)],
        value => string.Format(Any(["{0}", "Status.{0}", "Shop.Status.{0}", "'{0}'", "{0:D}"]), (Status)value!));

    Condition Test()
    {
        string word = Any(Words);
        int integer = Any(Integers);
        return random.Next(24) switch
        {
            0 or 1 => Compare(Any(IntegerPaths), Number(Integers)),
            2 => Compare(Any(IntegerPaths), Any(IntegerPaths)),
            3 => Compare(Any(ExactPaths), Number(Prices, "m")),
            4 => Compare(Any(ExactPaths), Number<decimal>([.. Longs, .. Serials])),
            5 => Compare(Any(ExactPaths), Any(ExactPaths)),
            6 => Compare(new("ratio", s => s.Ratio), Number(Doubles, "d")),
            7 => Compare(new("order.Place.Y", s => s.Order?.Place?.Y), Number(Floats, "f")),
            8 => Compare(Any(TextPaths), Literal<string?>([.. Parts, null], Quote), false),
            9 => CompareTexts(Any(TextPaths)),
            10 or 11 => Search(),
            12 => Compare(new("order.Status", s => (int?)s.Order?.Status),
                Any([StatusName(), StatusName(), new("status", s => (int)s.Status)])),
            13 => Compare(new("order.Rights", s => s.Order?.Rights),
                Literal([.. AllRights.Cast<Rights?>()], rights => $"'{rights}'"), false),
            14 => Compare(new("order.Grade", s => s.Order?.Grade),
                Literal([.. Grades.Select(grade => (int?)grade)], grade => $"'{(char)grade!}'")),
            15 => Compare(new("order.Id", s => s.Order?.Id),
                Literal([.. Ids.Cast<Guid?>()], id => Any([$"'{id}'", $"'{id}'".ToUpperInvariant()])), false),
            16 => Compare(new("order.Created", s => s.Order?.Created),
                Literal([.. Dates.Cast<DateTime?>()], date => JsonSerializer.Serialize(date))),
            17 => Compare(new("order.Wait", s => s.Order?.Wait), Literal([.. Waits.Cast<TimeSpan?>()],
                wait => Invariant(Any<FormattableString>([$"{wait?.TotalMilliseconds}ms", $"{wait?.TotalSeconds}s"])))),
            18 => new("order.Gift", s => s.Order?.Gift == true),
            19 => new($"order.Tags.Contains({Quote(word)})", s => s.Order?.Tags.Contains(word) == true),
            20 => new($"order.Sizes.Contains({integer})", s => s.Order?.Sizes.Contains(integer) == true),
            21 => new($"thing == {integer}", s => Equals(s.Thing, integer)),
            22 => new($"order.Stock.ContainsKey({Quote(word)})", s => s.Order?.Stock.ContainsKey(word) == true),
            _ => Compare(Any<Term<object?>>([new("order", s => s.Order), new("$exception", s => s.Failure),
                new("order.Place", s => s.Order?.Place), new("thing", s => s.Thing)]), new("null", _ => null), false),
        };
    }

    /// <summary>As an operand, a bare path through null would be null rather than false.</summary>
    static Term<bool> Truth(Condition condition) => new($"!({condition.Text})", s => !condition.Holds(s));

    public Condition Next(int depth)
    {
        if (depth == 0)
            return Test();
        Condition a = Next(depth - 1), b = Next(random.Next(depth));
        static string Tight(Condition part) => part.IsOr ? $"({part.Text})" : part.Text;
        return random.Next(8) switch
        {
            0 => new($"!({a.Text})", s => !a.Holds(s)),
            1 => Compare<bool>(Truth(a), Truth(b), false),
            < 5 => new($"{Tight(a)} && {Tight(b)}", s => a.Holds(s) && b.Holds(s)),
            _ => new($"{a.Text} || {b.Text}", s => a.Holds(s) || b.Holds(s), IsOr: true),
        };
    }
}
