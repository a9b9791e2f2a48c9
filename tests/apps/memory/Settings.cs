namespace Memory;

public enum Mode { Quiet, Loud }

public record Limits(int Retries, string Region, string ApiKey);

public static class Settings
{
    public const int Version = 3;
    [ThreadStatic] public static int Depth;
    public static int Count;
    public static double Ratio;
    public static bool HasPassword;
    public static Mode Mode;
    public static DayOfWeek Day;
    public static decimal Price;
    public static Guid Id;
    public static int? Maybe;
    public static (int Low, int High) Range;
    public static string? Nothing;
    public static string? Password;
    public static string? Link;
    public static (string User, string Token) Pair;
    public static (string Token, CancellationToken Stop) Session;
    public static (int Id, CancellationToken Token) Job;
    public static Limits? Limits { get; set; }
    static string? current;

    public static string Secret => current ?? "";

    public static void Load()
    {
        (Count, Ratio, HasPassword, Mode, Day, Price, Maybe) = (42, 0.25, true, Mode.Loud, DayOfWeek.Friday, 19.90m, 7);
        Id = new Guid("00000000-0000-0000-0000-00000000002a");
        Range = (1, 9);
        Password = current = Secrets.Database = "hunter2";
        Link = "postgres://shop:hunter2@db/shop";
        Pair = ("ann", "hunter2");
        Session = ("hunter2", default);
        Limits = new Limits(3, "north", "hunter2");
        Plain.Total = 5;
        Pool<string>.Spare = typeof(Lazy).Name;
    }
}

public static class Secrets { public static string? Database; }
public static class Plain { public static long Total; }
public static class Witness { public static bool HasRun; }

public static class Unloaded
{
    public static readonly int Value = 1;

    static Unloaded() => Witness.HasRun = true;
}

/// <summary>It is loaded, and its constructor has not run.</summary>
public class Lazy
{
    public static readonly string Value = "set";

    static Lazy() => Witness.HasRun = true;
}
