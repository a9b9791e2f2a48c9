using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Mvc;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Generated.Web;

public record Order(int Id);

[ApiController]
public class OrdersController : ControllerBase
{
    [HttpGet("/a/{id}")]
    public async Task<IActionResult> Awaits(int id)
    {
        await Task.Yield();
        return Ok(new Order(id));
    }

    [HttpGet("/b/{id}")]
    public IActionResult Plain(int id) => id < 0 ? NotFound() : Ok(new Order(id));

    [HttpGet("/c/{id}")]
    public Task<Order> PassesOn(int id) => Task.FromResult(new Order(id));
}

public static class Handlers
{
    public static Order Plain(int id) => new(id);

    public static async Task<Order> Awaits(int id)
    {
        await Task.Yield();
        return new Order(id);
    }
}

public static class Site
{
    static HttpClient? client;

    public static void Start()
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.Services.AddControllers();
        WebApplication app = builder.Build();
        app.Urls.Add("http://127.0.0.1:0");
        app.MapControllers();
        app.MapGet("/d/{id}", Handlers.Plain);
        app.MapGet("/e/{id}", Handlers.Awaits);
        app.Start();
        client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.First()) };
    }

    public static bool Visit(int times) => Enumerable.Range(0, times).All(id =>
        "abcde".All(route => client!.GetStringAsync($"/{route}/{id}").Result == $"{{\"id\":{id}}}"));
}
