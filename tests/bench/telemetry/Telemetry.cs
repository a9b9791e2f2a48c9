using System.Diagnostics;
using OpenTelemetry;
using OpenTelemetry.Trace;

namespace Harness;

/// <summary>
/// The OpenTelemetry SDK as an app would set it up, with an exporter that only counts. The tests'
/// service loads this as a plug-in, so that it can be switched on and off.
/// </summary>
public static class Telemetry
{
    static TracerProvider? provider;
    static long requests, calls, queries;

    public static void Start()
    {
        requests = calls = queries = 0;
        provider = Sdk.CreateTracerProviderBuilder()
            .AddAspNetCoreInstrumentation()
            .AddHttpClientInstrumentation()
            .AddSource("Npgsql") // all that Npgsql.OpenTelemetry's AddNpgsql does
            .AddProcessor(new BatchActivityExportProcessor(new Counter()))
            .Build()!;
    }

    /// <summary>Returns the numbers of the spans that were exported.</summary>
    public static string Stop()
    {
        provider!.Dispose();
        return $$"""{"requests":{{requests}},"calls":{{calls}},"queries":{{queries}}}""";
    }

    sealed class Counter : BaseExporter<Activity>
    {
        public override ExportResult Export(in Batch<Activity> batch)
        {
            foreach (Activity span in batch)
                (span.Kind == ActivityKind.Server ? ref requests : ref span.Source.Name == "Npgsql" ? ref queries : ref calls)++;
            return ExportResult.Success;
        }
    }
}
