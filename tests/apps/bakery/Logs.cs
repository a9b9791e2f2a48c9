namespace Bakery;

/// <summary>Each way of writing to an ILogger.</summary>
public sealed partial class Logs
{
    static readonly Action<ILogger, int, string, Exception?> Defined =
        LoggerMessage.Define<int, string>(LogLevel.Warning, new EventId(1), "Defined {Count} of {Loaf}");

    public static void Map(IEndpointRouteBuilder routes) => routes.MapGet("/logs", Write);

    [LoggerMessage(2, LogLevel.Error, "Generated {Count} of {Loaf}")]
    static partial void Generated(ILogger logger, int count, string loaf);

    /// <summary>With its values in another order than the text's, the generator makes a struct for the state.</summary>
    [LoggerMessage(3, LogLevel.Information, "Reordered {Count} of {Loaf}")]
    static partial void Reordered(ILogger logger, string loaf, int count);

    [LoggerMessage(4, LogLevel.Debug, "Generated but disabled {Count}")]
    static partial void Disabled(ILogger logger, int count);

    static void Write(ILogger<Logs> logger, ILoggerFactory factory)
    {
        logger.LogInformation("Plain text");
        logger.LogInformation("Formatted {Count} of {Loaf} in {{braces}}", 1, "rye");
        logger.LogDebug("Disabled {Count}", 2);
        Defined(logger, 3, "spelt", null);
        Generated(logger, 4, "barley");
        Reordered(logger, "wheat", 5);
        Disabled(logger, 6);
        factory.CreateLogger("Microsoft.Filtered").LogInformation("Filtered by its category");
        factory.CreateLogger("Own").LogCritical(new IOException("the oven is cold"), "Failed after {Minutes}", 7);
    }
}
