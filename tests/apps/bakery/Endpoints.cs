using System.Diagnostics;
using System.Reflection;

namespace Bakery;

/// <summary>Minimal APIs: each shape of handler, and each way for a request to end.</summary>
public static class Endpoints
{
    public static void Map(IEndpointRouteBuilder routes)
    {
        routes.MapGet("/lambda/{id:int}", (int id) => $"lambda {id}");
        routes.MapGet("/awaiting/{id:int}", async (int id) =>
        {
            await Task.Yield();
            return $"awaiting {id}";
        });
        routes.MapGroup("/group").MapGet("named/{id:int}", Named);
        routes.MapGet("/local/{id:int}", Local);
        routes.MapGet("/bare", context => context.Response.WriteAsync("bare"));
        routes.MapGet("/bare/named", new RequestDelegate(Bare));
        routes.MapControllerRoute("conventional", "mvc/{controller}/{action}/{id}");
        routes.Map("/error", () => "sorry");
        routes.MapGet("/throw/{id:int}", Throw);
        routes.MapGet("/catch/{text}", Catch);
        routes.MapGet("/linger/{how}", Linger);
        routes.MapGet("/call", Call);
        routes.MapGet("/call/each", CallInEachWay);
        routes.MapGet("/activity", () => Activity.Current?.TraceId.ToString() ?? "none");

        static string Local(int id) => $"local {id}";
    }

    static string Named(int id) => $"named {id}";

    static Task Bare(HttpContext context) => context.Response.WriteAsync("bare");

    static async Task Throw(int id)
    {
        await Task.Yield();
        throw new InvalidOperationException($"no flour for {id}");
    }

    static IResult Catch(string text)
    {
        try
        {
            return Results.Ok(Weigh(text));
        }
        catch (FormatException)
        {
            return Results.BadRequest();
        }
    }

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static int Weigh(string text) => int.TryParse(text, out int grams) ? grams : throw new FormatException($"{text} is no weight");

    /// <summary>Ends only after the client has closed its connection. Unless it is "late", it has answered in full by then.</summary>
    static async Task Linger(string how, HttpContext context)
    {
        if (how == "empty")
        {
            context.Response.OnCompleted(() => AwaitClose(context));
            return;
        }
        if (how == "bodiless")
            context.Response.StatusCode = StatusCodes.Status204NoContent;
        else
            context.Response.ContentLength = 1;
        await (how switch
        {
            "written" => context.Response.Body.WriteAsync(new byte[] { (byte)'!' }).AsTask(),
            "piped" => context.Response.WriteAsync("!"),
            _ => context.Response.Body.FlushAsync(),
        });
        await AwaitClose(context);
        if (how == "late")
            await context.Response.WriteAsync("!");
    }

    /// <summary>ConnectionClosed would come before Kestrel has marked the request.</summary>
    static async Task AwaitClose(HttpContext context)
    {
        FieldInfo isClosed = context.Features.GetType().GetField("_connectionAborted", BindingFlags.Instance | BindingFlags.NonPublic)!;
        while (!(bool)isClosed.GetValue(context.Features)!)
            await Task.Delay(1);
    }

    static Task<string> Call(string path, CancellationToken aborted) => Outside.Neighbour.GetStringAsync(path, aborted);

    static async Task<string> CallInEachWay()
    {
        using HttpResponseMessage posted = await Outside.Neighbour.PostAsync("/status/201", new StringContent("rye"));
        using HttpResponseMessage blocking = Outside.Neighbour.Send(new HttpRequestMessage(HttpMethod.Delete, "/status/503"));
        using HttpResponseMessage redirected = await Outside.Neighbour.GetAsync("/redirect");
        try
        {
            await Outside.Neighbour.PutAsync("/hang-up", new StringContent("rye"));
            return "the neighbour did not hang up";
        }
        catch (HttpRequestException exception)
        {
            return exception.Message;
        }
    }
}
