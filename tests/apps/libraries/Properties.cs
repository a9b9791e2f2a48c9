using System.Text.Json;

public interface IPriced { int Price { get; } }

public class Item : IPriced
{
    readonly int _price = 100;
    public virtual int Price => _price;
    public virtual int Limit { get; set; } = 5;
    public Item? Next { get; set; }
    public string? Note;
    public int NextLimit => Next!.Limit;
    public string Label => Note ?? "none";
    public int Doubled => 2 * Price;
    public int Twice => Doubled;
    public int PriceAsListed => ((IPriced)this).Price;
}

public class Discounted : Item
{
    public override int Price => base.Price * 9 / 10;
    public override int Limit { get; set; } = 9;
}

public class Listed : Item, IPriced
{
    readonly int _listed = 70;
    int IPriced.Price => _listed;
    public new int Limit => 1;
}

public static partial class Probe
{
    public static void Judge(Item item, object boxed, Uri uri, JsonElement body) { }
    public static void Serve(HttpContext ctx) { }
}

public static partial class Program
{
    public static void Judge()
    {
        JsonElement body = JsonDocument.Parse("""{"order":{"total":19.90,"lines":["a","b"]}}""").RootElement;
        foreach (Item item in new[] { new Item { Next = new Discounted() }, new Discounted(), new Listed() })
            Probe.Judge(item, item, new Uri("https://example.com/a"), body);
    }

    public static async Task Serve()
    {
        WebApplicationBuilder builder = WebApplication.CreateEmptyBuilder(new());
        builder.WebHost.UseKestrelCore().UseUrls("http://127.0.0.1:0");
        await using WebApplication server = builder.Build();
        server.Run(context =>
        {
            context.User = Ada();
            Probe.Serve(context);
            return Task.CompletedTask;
        });
        await server.StartAsync();
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { DefaultRequestHeaders = { { "X-Tenant", "acme" } } };
        await client.GetAsync(server.Urls.First() + "/orders/7?page=2");
    }
}
