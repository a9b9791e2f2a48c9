using Microsoft.AspNetCore.Mvc;
using static Harness.Calls;

namespace Depot;

public sealed class NewName
{
    string text = "";

    public NewName() => Count(ref NewName_ctor);

    public string Text
    {
        get { Count(ref NewName_get_Text); return text; }
        set { Count(ref NewName_set_Text); text = value; }
    }
}

[ApiController, Route("mvc")]
public sealed class PricesController : ControllerBase
{
    readonly Pricing pricing;
    readonly ILogger<PricesController> logger;

    public PricesController(Pricing pricing, ILogger<PricesController> logger)
    {
        Count(ref PricesController_ctor);
        (this.pricing, this.logger) = (pricing, logger);
    }

    [HttpGet("greeting")]
    public string Greet(string name)
    {
        Count(ref PricesController_Greet);
        return "Hello, " + name;
    }

    [HttpGet("gross")]
    public int Gross(int cents)
    {
        Count(ref PricesController_Gross);
        return pricing.Gross(cents);
    }

    [HttpGet("band")]
    public ActionResult<string> Band(int cents)
    {
        Count(ref PricesController_Band);
        return cents < 1000 ? "low" : "high";
    }

    [HttpGet("summary")]
    public IActionResult Summary(int cents)
    {
        Count(ref PricesController_Summary);
        return Ok(new { net = cents, gross = pricing.Gross(cents) });
    }

    [HttpGet("total")]
    public int Total(int count)
    {
        Count(ref PricesController_Total);
        int total = 0;
        for (int i = 1; i <= count; i++)
            total += pricing.Gross(100 * i);
        logger.LogInformation("The total of {Count} prices is {Total}", count, total);
        return total;
    }

    [HttpGet("ping")]
    public void Ping() => Count(ref PricesController_Ping);
}

[ApiController, Route("mvc/products")]
public sealed class ProductsController : ControllerBase
{
    readonly IProducts products;

    public ProductsController(IProducts products)
    {
        Count(ref ProductsController_ctor);
        this.products = products;
    }

    [HttpGet("{id:int}")]
    public Task<Product> Get(int id)
    {
        Count(ref ProductsController_Get);
        return products.FindAsync(id);
    }

    [HttpGet]
    public async Task<ActionResult<List<Product>>> List(decimal below)
    {
        Count(ref ProductsController_List);
        return await products.ListAsync(below);
    }

    [HttpGet("{id:int}/quote")]
    public async Task<IActionResult> Quote([FromServices] Quotes quotes, int id, string currency, int delayMs = 0)
    {
        Count(ref ProductsController_Quote);
        return Ok(await quotes.ConvertAsync(id, currency, delayMs));
    }

    [HttpGet("{id:int}/boxes")]
    public ValueTask<int> Boxes([FromServices] Stock stock, int id, int size)
    {
        Count(ref ProductsController_Boxes);
        return stock.CountBoxesAsync(id, size);
    }

    [HttpGet("names")]
    public async Task<string> Names()
    {
        Count(ref ProductsController_Names);
        var names = new List<string>();
        await foreach (string name in products.StreamNamesAsync())
            names.Add(name);
        return string.Join(", ", names);
    }

    [HttpPut("{id:int}/name")]
    public async Task Rename([FromServices] AuditQueue audit, int id, NewName name)
    {
        Count(ref ProductsController_Rename);
        await products.RenameAsync(id, name.Text);
        await audit.AddAsync($"product {id} was renamed");
    }
}
