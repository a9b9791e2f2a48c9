using System.Net;
using System.Numerics;
using System.Security.Claims;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using Google.Protobuf;
using Google.Protobuf.WellKnownTypes;
using Microsoft.EntityFrameworkCore;
using Npgsql;

public class Row { public int Id { get; set; } }

public class Ledger(string tenant) : DbContext
{
    public string Tenant => tenant;
    public DbSet<Row> Rows { get; set; } = null!;
    protected override void OnConfiguring(DbContextOptionsBuilder options) => options.UseNpgsql("Host=nowhere;Password=" + Program.Secret);
}

public static partial class Program
{
    const string Json = """{"name":"Zoë \"Z\"\n\u00e9\ud83d\ude00 😀","n":[1,-2.50,1e3,true,null,[],{}],"deep":{"a":{"b":7}}}""";

    public static ClaimsPrincipal Ada() => new(new ClaimsIdentity([new(ClaimTypes.Name, "ada"), new("access_token", Secret)], "Cookies"));

    public static string ShowViews()
    {
        var command = new NpgsqlCommand("SELECT * FROM t WHERE id = @id") { Parameters = { new NpgsqlParameter<int>("id", 7), new("password", Secret) } };
        Probe.Show("command", command);
        Probe.Show("bare command", new NpgsqlCommand("SELECT 1"));
        using var ledger = new Ledger("acme");
        _ = ledger.Model;
        Probe.Show("context", ledger);

        var request = new HttpRequestMessage(HttpMethod.Put, "https://example.com/a?page=2") { Content = new StringContent("""{"a":1}""", Encoding.UTF8, "application/json") };
        Probe.Show("request", request);
        Probe.Show("response", new HttpResponseMessage(HttpStatusCode.NotFound) { Headers = { { "X-Why", "gone" } } });
        Probe.Show("user", Ada());
        Probe.Show("query", new List<int> { 1, 2 }.Where(n => n > 1));
        Probe.Show("lookup", new[] { 1, 2, 3 }.ToLookup(n => n % 2 == 0 ? "even" : "odd"));
        using ServiceProvider services = new ServiceCollection().AddLogging().BuildServiceProvider();
        Probe.Show("services", new object[] { services, services.GetRequiredService<ILogger<Row>>() });

        Probe.Show("oneof", Value.ForNumber(1.5));
        Probe.Show("proto list", new FieldMask { Paths = { "a", "b" } });
        Probe.Show("proto map", new Struct { Fields = { ["on"] = Value.ForBool(true) } });
        Probe.Show("proto bytes", new BytesValue { Value = ByteString.CopyFromUtf8("hi") });

        Probe.Show("json", JsonDocument.Parse(Json).RootElement);
        Probe.Show("json", JsonDocument.Parse(Json));
        JsonNode node = JsonNode.Parse(Json)!;
        Probe.Show("json", node);
        _ = node["deep"]!["a"]!["b"] ?? node["n"]![0];
        Probe.Show("json", node);
        Probe.Show("json", JsonSerializer.Deserialize<JsonObject>(Json));
        Probe.Show("built json", new JsonObject { ["a"] = 1, ["b"] = new JsonArray("x", 2.5), ["c"] = new JsonObject() });
        var disposed = JsonDocument.Parse(Json);
        JsonElement stale = disposed.RootElement;
        disposed.Dispose();
        Probe.Show("disposed", stale);
        return Json;
    }

    /// <summary>Each label is the app's own spelling.</summary>
    public static void ShowSpelled(int count)
    {
        var random = new Random(1);
        for (int i = 0; i < count; i++)
        {
            byte[] bytes = new byte[i % 5 == 0 ? 4 : 16];
            for (int at = 0; at < bytes.Length; at += 2)
                (bytes[at], bytes[at + 1]) = random.Next(6) switch { 0 => ((byte)255, (byte)255), 1 => ((byte)random.Next(3), (byte)random.Next(256)), 2 when at == 10 => ((byte)0x5e, (byte)0xfe), _ => default };
            IPAddress address = bytes.Length == 4 ? new(bytes) : new(bytes, random.Next(2) * 3);
            Probe.Show(address.ToString(), address);
            bytes = new byte[random.Next(1, 60)];
            random.NextBytes(bytes);
            BigInteger number = i == 0 ? int.MinValue : i == 1 ? 0 : new BigInteger(bytes);
            Probe.Show(number.ToString(), number);
        }
    }
}
