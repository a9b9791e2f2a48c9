// The ways to write a property that C# 14 has added.
Harness.Commands.Serve(typeof(Extras));

public class Crate
{
    public int Weight = 12;
    public string? Label { get => field ?? "none"; set; }
    public int Count { get; set => field = Math.Max(value, 1); }
}

public static class Extras
{
    extension(Crate crate)
    {
        public bool IsHeavy => crate.Weight > 10;
    }

    public static bool Weigh() => new Crate { Count = 0 }.IsHeavy;
}
