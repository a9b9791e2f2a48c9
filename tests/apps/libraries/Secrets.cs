using System.Net;
using System.Net.Http.Headers;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using Microsoft.IdentityModel.Tokens;

public class Login
{
    public enum WayOneofCase { None = 0, Password = 8, Guest = 9 }
    public object? way_;
    public WayOneofCase wayCase_;
}

public class Options
{
    string? _cs = Program.Secret;
    public string ConnectionString => _cs ?? "";
    public JsonTokenType _tokenType = JsonTokenType.String;
    public bool? RequirePassword = true;
    public Dictionary<string, object> Policy = new() { ["RequirePassword"] = true, ["Password"] = Program.Secret };
}

public static partial class Probe
{
    public static string Get(string key) => key == "title" ? "visible" : Program.Secret;
    public static string Setting(string path) => path == "Db:Host" ? "visible" : Program.Secret;
    public static async Task<string> GetAsync(string name) { await Task.Yield(); return Get(name); }
    public static bool TryRead(string setting, out string text) => (text = Setting(setting)) != null;
    public static void Obfuscated(string A_0, int A_1) { }
    public static void Span(ReadOnlySpan<char> text, ReadOnlySpan<byte> bytes) { }
    public static void Fetch(string url) { }
}

public static partial class Program
{
    public static readonly string Secret = "hunter" + Math.Abs(-2) + "x9";

    public static void ShowSecrets()
    {
        string url = $"https://example.com/a?page=2&access_token={Secret}&b=1", json = $$"""{"user":"ada","password":"{{Secret}}"}""";
        byte[] key = Encoding.UTF8.GetBytes(Secret.PadRight(32));
        using Aes aes = Aes.Create();
        aes.Key = key;
        Probe.Show("url", url);
        Probe.Show("bytes", Encoding.UTF8.GetBytes(json));
        Probe.Show("json", JsonDocument.Parse(json).RootElement);
        Probe.Show("keys", new object[] { new SymmetricSecurityKey(key), new HMACSHA256(key), aes, new NetworkCredential("ada", Secret), new RSAParameters { D = key } });
        Probe.Show("oneof", new Login { way_ = Secret, wayCase_ = Login.WayOneofCase.Password });
        Probe.Show("guest", new Login { way_ = "ada", wayCase_ = Login.WayOneofCase.Guest });
        Probe.Show("options", new Options());
        Probe.Show("others", new object?[]
        {
            new Uri($"https://shop:{Secret}@example.com/a"), new StringBuilder("Host=db;Pass", 16).Append("word=").Append(Secret), url.ToCharArray(),
            Encoding.UTF8.GetBytes(json).ToList(), url.AsMemory(), JsonNode.Parse(json), new InvalidOperationException($"cannot open Server=db;Pwd={Secret}"),
            new StringContent(json), new FormUrlEncodedContent([new("client_secret", Secret)]), new AuthenticationHeaderValue("Custom", Secret),
            new SigningCredentials(new SymmetricSecurityKey(key), "HS256"), new Dictionary<string, int> { [url] = 1 },
        });
        Probe.Span(url, Encoding.UTF8.GetBytes(url));
        foreach (string name in new[] { "password", "title" })
            _ = Probe.Get(name) + Probe.GetAsync(name).Result;
        foreach (string path in new[] { "Jwt:SigningKey", "Db:Host" })
            _ = Probe.Setting(path) + Probe.TryRead(path, out _);
        Probe.Obfuscated(Secret, 7);
        Probe.Fetch(url);
        try { throw new InvalidOperationException("outer", new IOException(url)); }
        catch (InvalidOperationException) { }
    }
}
