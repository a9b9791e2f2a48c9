using System.Net;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.EntityFrameworkCore;
using Serilog;
using Serilog.Events;
using Serilog.Extensions.Logging;

namespace Bakery;

public enum Logging { Off, Console, Serilog, Both }

/// <summary>
/// The same endpoints with each way of logging, and of handling errors. The hosts share a process,
/// so that its code is warmed up only once.
/// </summary>
public static class Hosts
{
    public static WebApplication Start(Logging logging)
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder();
        builder.WebHost.ConfigureKestrel(kestrel =>
        {
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http1);
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
        });
        AddLogging(builder, logging);
        builder.Services.AddDbContext<BakeryContext>(options => options.UseNpgsql(Outside.Postgres));
        builder.Services.AddControllers();
        builder.Services.AddRazorPages()
            .AddApplicationPart(typeof(Hosts).Assembly);
        builder.Services.AddGrpc();
        if (logging == Logging.Both)
            builder.Services.AddProblemDetails();

        WebApplication app = builder.Build();
        if (logging == Logging.Console)
            app.Use(Secrets.TurnAway).UseRouting();
        HandleErrors(app, logging);
        app.MapControllers();
        app.MapRazorPages();
        app.MapGrpcService<OvenService>();
        Endpoints.Map(app);
        Numbered.Map(app);
        Queries.Map(app);
        Logs.Map(app);
        Secrets.Map(app);
        app.Start();
        return app;
    }

    static void AddLogging(WebApplicationBuilder builder, Logging logging)
    {
        builder.Logging.ClearProviders().AddFilter("Microsoft", LogLevel.Warning).AddFilter("Grpc", LogLevel.Warning);
        // The standard output is for the answers to commands.
        if (logging is Logging.Console or Logging.Both)
            builder.Logging.AddConsole(console => console.LogToStandardErrorThreshold = LogLevel.Trace);
        if (logging == Logging.Both)
            builder.Logging.AddProvider(new SerilogLoggerProvider(CreateSerilog(logging), dispose: true));
        if (logging == Logging.Serilog)
            builder.Services.AddSingleton<ILoggerFactory>(new SerilogLoggerFactory(CreateSerilog(logging), dispose: true));
    }

    static Serilog.ILogger CreateSerilog(Logging logging) => new LoggerConfiguration()
        .MinimumLevel.Override("Microsoft", LogEventLevel.Warning)
        .MinimumLevel.Override("Grpc", LogEventLevel.Warning)
        .WriteTo.File(Path.Join(Outside.Setting("LogFolder"), $"{logging}.log"),
            outputTemplate: "{Level} {SourceContext}: {Message:lj}{NewLine}")
        .CreateLogger();

    /// <summary>The three forms of UseExceptionHandler. With none, an exception reaches Kestrel.</summary>
    static void HandleErrors(WebApplication app, Logging logging)
    {
        if (logging == Logging.Console)
            app.UseExceptionHandler("/error");
        if (logging == Logging.Serilog)
            app.UseExceptionHandler(errors => errors.Run(context => context.Response.WriteAsync("sorry")));
        if (logging == Logging.Both)
            app.UseExceptionHandler();
    }
}
