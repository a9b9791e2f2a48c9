using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.Specialized;

public enum Setting { Host, ApiKey }

public class Login
{
    private readonly string _hidden = Program.Secret, _pwd = Program.Secret;
    public string User = Program.Marker, dbPassword = Program.Secret, API_KEY = Program.Secret;
    public string Tokenizer = "plain", ClassName = "plain", Iban = "iban", NextPageToken = "page", Cookie = "crumb";
    public string ConnectionString => _hidden;
    public string Harmless => _pwd;
    public CancellationToken Token = default;
}

public class Assignment
{
    public (string, string Password) Login { get; } = ("ada", Program.Secret);
    public (int Id, CancellationToken Token) Job = (7, default);
    public (string Token, CancellationToken Stop) Session = (Program.Secret, default);
    public Dictionary<int[,], (CancellationTokenSource? Stop, (int Id, string Token) User)> Sessions =
        new() { [new int[1, 1]] = (null, (1, Program.Secret)) };
    public ((int[,] Grid, int Id) Work, List<(int Id, CancellationToken StopToken)> Parts) Batch = ((new int[0, 0], 8), []);
}

public record SqlParameter(string ParameterName, object Value);

public static partial class Probe
{
    public static void SignIn(string label, string user, string password, out string sessionToken, CancellationToken token) => sessionToken = password;
    public static string GetPrivateKey(string label) => Program.Secret;
    public static void SetHeader(string label, string name, string value) { }
    public static void TryGet(string label, string key, out string value) => value = key == "Host" ? "db" : Program.Secret;
    public static void Update(string label, string key, ref string value) { }
    public static void Parse(string label, bool plain, out string name, out string value) =>
        (name, value) = plain ? ("Host", "db") : ("Cookie", Program.Secret);
    public static (string User, string Password) Echo(string label, List<(string User, string ApiKey)> logins) => logins[0];
    public static string Password { set { } }
}

public static partial class Program
{
    public const string Secret = "s3cr3t-hunter2", Marker = "visible-marker";

    public static void ShowSecrets()
    {
        Probe.SignIn("parameters", Marker, Secret, out _, default);
        Probe.GetPrivateKey("result");
        Probe.SetHeader("secret name", "X-Api-Key", Secret);
        Probe.SetHeader("plain name", "Accept", "text");
        string secret = Secret;
        Probe.TryGet("secret key of an out", "Db:Password", out _);
        Probe.TryGet("plain key of an out", "Host", out _);
        Probe.Update("secret key of a ref", "Db:Password", ref secret);
        Probe.Parse("secret out name", false, out _, out _);
        Probe.Parse("plain out name", true, out _, out _);
        Probe.Echo("tuples", [("ada", Secret)]);
        Probe.Show("tuple fields", new Assignment());
        Probe.Show("fields", new Login());
        var settings = new Dictionary<string, string> { ["Db:Password"] = Secret, ["Host"] = "db" };
        Probe.Show("keys", settings);
        Probe.Ref("keys behind a ref", ref settings);
        Probe.Show("concurrent keys", new ConcurrentDictionary<string, string>(settings));
        Probe.Show("sorted keys", new SortedList<string, string>(settings));
        Probe.Show("enum keys", new Dictionary<Setting, string> { [Setting.ApiKey] = Secret, [Setting.Host] = "db" });
        Probe.Show("pairs", settings.ToArray());
        Probe.Show("other maps", new object[]
        {
            new Hashtable(settings), new SortedList(settings), new SortedDictionary<string, string>(settings), settings.Values,
            settings.ToFrozenDictionary(), settings.ToImmutableDictionary(), settings.ToImmutableSortedDictionary(),
            settings.ToImmutableDictionary().ToBuilder(), settings.ToImmutableSortedDictionary().ToBuilder(),
            new NameValueCollection { ["password"] = Secret }, new ListDictionary { ["password"] = Secret },
            new RouteValueDictionary(settings!),
        });
        Probe.Show("groups", settings.GroupBy(pair => pair.Key, pair => pair.Value).ToList());
        Probe.Show("sql", new SqlParameter[] { new("@card_number", Secret), new("@id", 4) });
        Probe.Password = Secret;
    }

    /// <summary>Copies all the memory that this process shares with the agent.</summary>
    public static unsafe void SaveSharedMemory(string path)
    {
        using FileStream file = File.Create(path);
        foreach (string line in File.ReadLines("/proc/self/maps").Where(line => line.Contains("memfd:clrprobe")))
        {
            long[] range = line.Split(' ')[0].Split('-').Select(hex => Convert.ToInt64(hex, 16)).ToArray();
            file.Write(new ReadOnlySpan<byte>((void*)range[0], (int)(range[1] - range[0])));
        }
    }
}
