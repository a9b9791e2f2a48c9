// A web app at rest, whose Main is async. The shop's Main is not.
var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
var app = builder.Build();
app.Lifetime.ApplicationStarted.Register(() => new Thread(() =>
{
    Harness.Commands.Serve(typeof(Program));
    app.Lifetime.StopApplication();
}) { Name = "commands" }.Start());
if (args is ["block"])
    app.RunAsync().GetAwaiter().GetResult();
else
    await app.RunAsync();
