using System.Globalization;
using System.Threading.Channels;
using static Harness.Calls;

namespace Depot;

public sealed class Pricing
{
    public int Gross(int cents)
    {
        Count(ref Pricing_Gross);
        return cents + cents / 5;
    }
}

/// <summary>A typed client of the second endpoint.</summary>
public sealed class RatesClient
{
    readonly HttpClient http;

    public RatesClient(HttpClient http)
    {
        Count(ref RatesClient_ctor);
        this.http = http;
    }

    public async Task<decimal> GetRateAsync(string currency, int delayMs)
    {
        Count(ref RatesClient_GetRateAsync);
        using var request = new HttpRequestMessage(HttpMethod.Get, $"/rates/{currency}?delayMs={delayMs}");
        using HttpResponseMessage response = await SendAsync(request);
        return decimal.Parse(await response.Content.ReadAsStringAsync(), CultureInfo.InvariantCulture);
    }

    Task<HttpResponseMessage> SendAsync(HttpRequestMessage request)
    {
        Count(ref RatesClient_SendAsync);
        return http.SendAsync(request);
    }
}

public sealed class Quotes
{
    readonly IProducts products;
    readonly RatesClient rates;

    public Quotes(IProducts products, RatesClient rates)
    {
        Count(ref Quotes_ctor);
        (this.products, this.rates) = (products, rates);
    }

    public async Task<decimal> ConvertAsync(int id, string currency, int delayMs)
    {
        Count(ref Quotes_ConvertAsync);
        Product product = await products.FindAsync(id);
        return product.Price * await rates.GetRateAsync(currency, delayMs);
    }
}

public sealed class AuditQueue
{
    public readonly Channel<string> Entries = Channel.CreateUnbounded<string>();

    public ValueTask AddAsync(string entry)
    {
        Count(ref AuditQueue_AddAsync);
        Harness.Gate.BeginWork();
        return Entries.Writer.WriteAsync(entry);
    }
}

public sealed class AuditWorker(AuditQueue queue, IServiceScopeFactory scopes, ILogger<AuditWorker> logger)
    : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        await foreach (string entry in queue.Entries.Reader.ReadAllAsync(stopping))
        {
            await WriteAsync(entry);
            Harness.Gate.EndWork();
        }
    }

    async Task WriteAsync(string entry)
    {
        Count(ref AuditWorker_WriteAsync);
        await using AsyncServiceScope scope = scopes.CreateAsyncScope();
        int left = await scope.ServiceProvider.GetRequiredService<Stock>().CountBoxesAsync(1, 1);
        logger.LogInformation("Audit: {Entry}, with {Left} in stock", entry, left);
    }
}

public sealed class RequestIds(RequestDelegate next)
{
    public Task InvokeAsync(HttpContext context)
    {
        Count(ref RequestIds_InvokeAsync);
        context.Response.Headers["X-Request-Id"] = context.Request.Headers["X-Request-Id"];
        return next(context);
    }
}

public sealed class ErrorReplies(RequestDelegate next)
{
    public async Task InvokeAsync(HttpContext context)
    {
        Count(ref ErrorReplies_InvokeAsync);
        try
        {
            await next(context);
        }
        catch (Exception exception)
        {
            context.Response.StatusCode = StatusCodes.Status500InternalServerError;
            await context.Response.WriteAsync(exception.GetType().FullName!);
        }
    }
}
