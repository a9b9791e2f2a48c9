// A small wholesale shop with faults planted in it, for clrprobe to find. README.md lists them.
using Shop;

var builder = WebApplication.CreateBuilder(
    new WebApplicationOptions { Args = args, ContentRootPath = AppContext.BaseDirectory });
builder.Logging.AddFilter("Microsoft.AspNetCore", LogLevel.Warning);
builder.Services
    .AddSingleton<Catalog>()
    .AddSingleton<Checkout>()
    .AddSingleton<CourierClient>()
    .AddSingleton(new HttpClient(new SocketsHttpHandler { UseProxy = false }))
    .AddSingleton<Inventory>()
    .AddSingleton<Invoices>()
    .AddSingleton<OrderHistory>()
    .AddSingleton(new PlantedLimit(builder.Configuration.GetValue("PlantedLimit", 500)))
    .AddSingleton<Search>()
    .AddSingleton<IOrderStore, OrderDatabase>()
    .AddControllers();

var app = builder.Build();
app.UseMiddleware<RequestIds>();
app.MapControllers();
app.MapGet("/catalog.csv", (Catalog catalog) => catalog.ExportCsv());
app.MapGet("/products/{sku}", (string sku, Catalog catalog) => catalog.Find(sku));
app.MapGet("/search", (string q, Search search) => search.Closest(q));
app.MapPost("/quotes", (Order order, Checkout checkout) => checkout.QuoteAsync(order));
app.MapPost("/reservations", (OrderLine line, Inventory inventory) => inventory.Reserve(line));
app.MapPost("/crates", (Crate crate) => Crates.Price(crate));
app.MapPost("/labels", (Shipment shipment) => Labels.Print(shipment));
app.MapGet("/prices/{sku}", (string sku, Catalog catalog, PlantedLimit limit) => PriceWatch.Follow(catalog.Find(sku), limit));
app.MapPost("/invoices", (Invoice invoice, Invoices invoices) => invoices.Accept(invoice));
app.MapPost("/courier/estimates", CourierService.Answer);
app.Run();
