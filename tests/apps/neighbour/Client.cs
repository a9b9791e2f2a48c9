using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Text;
using System.Text.Json;

namespace Harness;

/// <summary>The bakery's client. It answers in JSON, and in a URL `#` stands for a request's number.</summary>
public static class Client
{
    const int ManyAtOnce = 4;

    static readonly HttpClient Http = new(new SocketsHttpHandler { UseProxy = false });
    static CancellationTokenSource patience = new();
    static Task<object> begun = null!;

    static HttpRequestMessage Request(int version, string verb, string url) => new(new HttpMethod(verb), url)
    {
        Version = version == 2 ? new Version(2, 0) : new Version(1, 1),
        VersionPolicy = HttpVersionPolicy.RequestVersionExact,
    };

    static async Task<object> ExchangeAsync(HttpRequestMessage request, CancellationToken cancel = default)
    {
        long start = Stopwatch.GetTimestamp();
        using HttpResponseMessage response = await Http.SendAsync(request, cancel);
        return new
        {
            status = (int)response.StatusCode,
            body = await response.Content.ReadAsStringAsync(cancel),
            headers = string.Join("; ", response.Headers.Concat(response.Content.Headers)
                .Where(h => h.Key != "Date").Select(h => $"{h.Key}: {string.Join(',', h.Value)}").Order()),
            elapsed_ns = 100 * Stopwatch.GetElapsedTime(start).Ticks,
        };
    }

    public static async Task<string> SendAsync(int version, string verb, string url, string body)
    {
        HttpRequestMessage request = Request(version, verb, url);
        if (body != "")
            request.Content = new StringContent(body, Encoding.UTF8, "application/json");
        return JsonSerializer.Serialize(await ExchangeAsync(request));
    }

    /// <summary>The replies, in the order of the numbers, which start at 1.</summary>
    public static async Task<string> SendTogetherAsync(int version, string url, int count) =>
        JsonSerializer.Serialize(await Task.WhenAll(Enumerable.Range(1, count)
            .Select(number => ExchangeAsync(Request(version, "GET", url.Replace("#", $"{number}"))))));

    /// <summary>How many replies had each status.</summary>
    public static async Task<string> SendManyAsync(int version, string url, int count)
    {
        var statuses = new ConcurrentDictionary<int, int>();
        await Parallel.ForAsync(1, count + 1, new ParallelOptions { MaxDegreeOfParallelism = ManyAtOnce }, async (number, cancel) =>
        {
            using HttpResponseMessage response = await Http.SendAsync(Request(version, "GET", url.Replace("#", $"{number}")), cancel);
            statuses.AddOrUpdate((int)response.StatusCode, 1, (_, seen) => seen + 1);
        });
        return JsonSerializer.Serialize(statuses);
    }

    public static void Begin(int version, string url) =>
        begun = ExchangeAsync(Request(version, "GET", url), (patience = new()).Token);

    public static async Task<string> FinishAsync() => JsonSerializer.Serialize(await begun);

    public static async Task<string> GiveUpAsync()
    {
        patience.Cancel();
        await Task.WhenAny(begun);
        return begun.Status.ToString();
    }

    /// <summary>A message is a flag, a length and its bytes (gRPC over HTTP/2, "Length-Prefixed-Message").</summary>
    public static async Task<string> CallGrpcAsync(string url, string message)
    {
        byte[] frame = [0, 0, 0, 0, (byte)message.Length, .. Encoding.ASCII.GetBytes(message)];
        HttpRequestMessage request = Request(2, "POST", url);
        request.Content = new ByteArrayContent(frame) { Headers = { ContentType = new("application/grpc") } };
        using HttpResponseMessage response = await Http.SendAsync(request);

        var messages = new List<string>();
        byte[] body = await response.Content.ReadAsByteArrayAsync();
        for (int at = 0, length; at < body.Length; at += 5 + length)
            messages.Add(Encoding.ASCII.GetString(body, at + 5, length = BinaryPrimitives.ReadInt32BigEndian(body.AsSpan(at + 1))));
        string status = response.Headers.Concat(response.TrailingHeaders).Single(h => h.Key == "grpc-status").Value.Single();
        return JsonSerializer.Serialize(new { status = (int)response.StatusCode, grpc_status = int.Parse(status), messages });
    }
}
