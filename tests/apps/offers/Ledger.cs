// Locals of many types and a line with several dots, for the page's tests. Each command tells what it saw.
using System.Runtime.CompilerServices;
using System.Text.Json;

public class Ledger
{
    public string Owner = "<img src=x onerror=alert(1)>";
    public Ledger? Parent;
    public string Seen = "";

    static int Line([CallerLineNumber] int line = 0) => line;

    public int Post(int count, string note)
    {
        const int Limit = 7;
        decimal amount = count * -1.25m;
        string digits = (count * Limit).ToString();
        List<long> parts = [count, (1L << 53) + count];
        count++;
        Seen = JsonSerializer.Serialize(new { line = Line(), count, note, amount, digits, Limit, Owner });
        return Line() + 0 * (parts.Count + digits.Length + (int)amount);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Measure(Ledger ledger, byte[] tag, string note) => ledger.Parent!.Parent!.Owner.Length;

    public static string Audit(int parents)
    {
        var ledger = new Ledger { Parent = parents > 0 ? new Ledger() : null };
        try
        {
            return $"{Measure(ledger, "tag"u8.ToArray(), new string('n', 1200))}";
        }
        catch (NullReferenceException)
        {
            return ledger.Parent is null ? "ledger.Parent" : "ledger.Parent.Parent";
        }
    }
}
