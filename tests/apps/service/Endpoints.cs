using static Harness.Calls;

namespace Depot;

/// <summary>Minimal APIs, in the same shapes as the controllers' actions.</summary>
public static class Endpoints
{
    public static void Map(IEndpointRouteBuilder routes)
    {
        routes.MapGet("/greeting", (string name) =>
        {
            Count(ref Endpoints_Map_lambda_0);
            return "Hello, " + name;
        });
        routes.MapGet("/gross", (Pricing pricing, int cents) =>
        {
            Count(ref Endpoints_Map_lambda_1);
            return pricing.Gross(cents);
        });
        routes.MapGet("/products/{id:int}", (IProducts products, int id) =>
        {
            Count(ref Endpoints_Map_lambda_2);
            return products.FindAsync(id);
        });
        routes.MapGet("/products/{id:int}/boxes", async (Stock stock, int id, int size) =>
        {
            Count(ref Endpoints_Map_lambda_3);
            return await stock.CountBoxesAsync(id, size);
        });
        routes.MapGet("/band", Band);
        routes.MapGet("/summary", Summary);
        routes.MapGet("/total", Total);
        routes.MapGet("/products/{id:int}/quote", Quote);
    }

    static string Band(int cents)
    {
        Count(ref Endpoints_Band);
        return cents < 1000 ? "low" : "high";
    }

    static IResult Summary(Pricing pricing, int cents)
    {
        Count(ref Endpoints_Summary);
        return Results.Ok(new { net = cents, gross = pricing.Gross(cents) });
    }

    static int Total(Pricing pricing, ILogger<Pricing> logger, int count)
    {
        Count(ref Endpoints_Total);
        int total = 0;
        for (int i = 1; i <= count; i++)
            total += pricing.Gross(100 * i);
        logger.LogInformation("The total of {Count} prices is {Total}", count, total);
        return total;
    }

    static async Task<IResult> Quote(Quotes quotes, int id, string currency, int delayMs = 0)
    {
        Count(ref Endpoints_Quote);
        return Results.Ok(await quotes.ConvertAsync(id, currency, delayMs));
    }
}
