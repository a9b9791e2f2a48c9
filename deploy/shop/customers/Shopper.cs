using System.Collections.Concurrent;
using System.Globalization;

record Product(string Sku, string Name, decimal Price);
record Line(string Sku, int Quantity);
record Order(int Number, string Tenant, Line[] Lines, int Shipping, string Member, string CardNumber);
record Quote(int Number, decimal Total, decimal Freight, int Points);
record PastOrder(int Number, string Tenant, int Items);
record Destination(string City, string Country);
record Delivery(int Days);
record Reservation(int Ticket, string Sku, int Quantity);
record Crate(int Kilograms, int LengthMm, int WidthMm, int HeightMm);
record Address(string Street, string City);
record Recipient(string Name, Address? Address);
record Invoice(int Number, string Tenant, string? Email);
record Shipment(int Number, Recipient Recipient);

/// <summary>One customer, who knows what each answer should be.</summary>
class Shopper(ShopClient client, string catalog, int seed)
{
    static readonly string[] Tenants = ["acme", "globex", "initech"];

    readonly Random random = new(seed);
    readonly Product[] products = catalog.TrimEnd().Split('\n')[1..]
        .Select(row => row.Split(','))
        .Select(cells => new Product(cells[0], cells[1], decimal.Parse(cells[2], CultureInfo.InvariantCulture)))
        .ToArray();
    int orderNumber = 1000 + seed * 1_000_000, invoiceNumber = seed * 1_000_000;

    // A delivery's slow answer only waits, and must not thin out the rest of the traffic.
    public Task VisitAsync() => Task.WhenAll(ShopAsync(), AskForDeliveriesAsync(), ShipAsync(), SettleAsync());

    async Task ShopAsync()
    {
        for (int i = 0; i < 15; i++)
            await QuoteAsync(Tenants[i % Tenants.Length], inBulk: i is 10 or 11 or 12, oldCard: i % 5 == 4);
        await BrowseAsync();
        await ListOrdersAsync(Pick(Tenants));
        await ReserveTogetherAsync();
    }

    T Pick<T>(T[] choices) => choices[random.Next(choices.Length)];

    Task QuoteAsync(string tenant, bool inBulk, bool oldCard)
    {
        var basket = Enumerable.Range(0, random.Next(1, 3))
            .Select(i => (Product: Pick(products), Quantity: inBulk && i == 0 ? random.Next(10, 25) : random.Next(1, 5)))
            .ToArray();
        int member = random.Next(1000, 2000), shipping = random.Next(2);
        var order = new Order(++orderNumber, tenant, [.. basket.Select(item => new Line(item.Product.Sku, item.Quantity))],
            shipping, oldCard ? $"M-{member}" : $"{member}", "4111111111111111");

        decimal total = basket.Sum(item => item.Product.Price * item.Quantity * PercentPaid(tenant, item.Quantity)) / 100;
        decimal freight = (shipping == 0 ? 4.5m : 12) + basket.Sum(item => item.Quantity) / 4m;
        var expected = new Quote(order.Number, Math.Round(total, 2), freight, oldCard ? 0 : 10 + member % 90);
        return client.CheckAsync<Quote>("/quotes", order, expected.Equals);
    }

    static int PercentPaid(string tenant, int quantity) => (tenant, quantity) switch
    {
        ("acme", >= 10) => -1400, // The planted bug: it should be 85.
        ("acme", _) => 95,
        ("globex", >= 10) => 90,
        ("globex", _) => 98,
        (_, >= 5) => 92,
        _ => 100,
    };

    async Task BrowseAsync()
    {
        Product wanted = Pick(products);
        string misspelled = wanted.Name.Remove(random.Next(wanted.Name.Length), 1);
        await client.CheckAsync<Product>($"/search?q={Uri.EscapeDataString(misspelled)}", null, wanted.Equals);
        await client.CheckAsync<Product>($"/products/{wanted.Sku}", null, wanted.Equals);
        await client.CheckAsync<string>("/catalog.csv", null, catalog.Equals);
    }

    async Task AskForDeliveriesAsync()
    {
        // The planted bug: the courier knows the country as GB, and would say 4 days.
        await client.CheckAsync<Delivery>("/deliveries", new Destination("Leeds", "UK"), new Delivery(14).Equals);
        await client.CheckAsync<Delivery>("/deliveries", new Destination("Lyon", "FR"), new Delivery(2).Equals);
    }

    async Task ShipAsync()
    {
        await client.CheckAsync<decimal>("/crates", new Crate(40, 1200, 800, 900), 60.20m.Equals);
        // The planted bug: its 2,340 litres should make that 134.00.
        await client.CheckAsync<decimal>("/crates", new Crate(40, 1500, 1300, 1200), 22.00m.Equals);
        await client.CheckAsync<string>("/labels", new Shipment(7, new("Ada", new("1 Mill Lane", "Leeds"))), "7 TO LEEDS".Equals);
        // The planted bug: a recipient with no address collects the goods, which the shop does not expect.
        await client.CheckAsync<string>("/labels", new Shipment(8, new("Grace", null)), "8 HOLD AT DEPOT".Equals);
    }

    async Task SettleAsync()
    {
        Product product = products[invoiceNumber % products.Length];
        await client.CheckAsync<decimal>($"/prices/{product.Sku}", null, product.Price.Equals);
        // The planted bug: after the first of these with no address, no invoice is sent.
        var invoice = new Invoice(++invoiceNumber, "globex", invoiceNumber % 10 == 1 ? null : "accounts@globex.example");
        await client.CheckAsync<int>("/invoices", invoice, invoice.Number.Equals);
    }

    Task ListOrdersAsync(string tenant) =>
        client.CheckAsync<PastOrder[]>($"/tenants/{tenant}/orders", null,
            Enumerable.Range(1, 20).Select(number => new PastOrder(number, tenant, 1 + number % 7)).SequenceEqual);

    // Two reservations with one ticket would mean that the shop's lock let both in.
    Task ReserveTogetherAsync()
    {
        var tickets = new ConcurrentDictionary<int, Line>();
        return Task.WhenAll(Enumerable.Range(1, 4)
            .Select(quantity => new Line(Pick(products).Sku, quantity))
            .Select(line => client.CheckAsync<Reservation>("/reservations", line,
                made => line == new Line(made.Sku, made.Quantity) && tickets.TryAdd(made.Ticket, line))));
    }
}
