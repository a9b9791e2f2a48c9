using System.Data.Common;
using Dapper;
using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;

namespace Bakery;

/// <summary>
/// Puts secrets in every kind of step. Each has "hush" in it, so that one search finds any of them,
/// and each has a harmless neighbour with "plain" in it, which must be kept.
/// </summary>
public static partial class Secrets
{
    const string Jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.hushByShape0123456789abcdefghijklmnopqrstuvw";

    public static void Map(IEndpointRouteBuilder routes)
    {
        routes.MapGet("/secrets/sql/{provider}", InSql);
        routes.MapGet("/secrets/entities", InEntities);
        routes.MapGet("/secrets/urls", InUrls);
        routes.MapGet("/secrets/logs", InLogs);
        routes.MapGet("/secrets/errors", InErrors);
        routes.MapGet("/secrets/reset/{token}/{step}", (string token, string step) => step);
        routes.MapGet("/secrets/echo/{token}", InEchoes);
        routes.MapGet("/secrets/repeats", InRepeats);
        routes.MapGet("/secrets/late", InCutSteps);
    }

    /// <summary>Ends a request before it is routed, as a rate limit or a redirect to HTTPS does.</summary>
    public static Task TurnAway(HttpContext context, RequestDelegate next)
    {
        if (context.Request.QueryString.Value != "?away")
            return next(context);
        context.RequestServices.GetRequiredService<ILoggerFactory>().CreateLogger("Secrets").LogInformation("Turned away {Url}", context.Request.Path.Value);
        context.Response.StatusCode = StatusCodes.Status429TooManyRequests;
        return Task.CompletedTask;
    }

    static async Task InSql(string provider)
    {
        await using DbConnection connection = Queries.Open(provider);
        await connection.ExecuteAsync("CREATE TEMPORARY TABLE logins (name varchar(200), password varchar(200))");
        await connection.ExecuteAsync("SELECT @name, @password", new { name = "plainByName", password = "hushByName" });
        await connection.ExecuteAsync("SELECT @note", new { note = Jwt });
        await connection.ExecuteAsync("INSERT INTO logins (name, password) VALUES (@a, @b)", new { a = "plainInserted", b = "hushInserted" });
        await connection.ExecuteAsync("UPDATE logins SET password = @a WHERE name = @b", new { a = "hushUpdated", b = "plainUpdated" });
        await connection.ExecuteAsync("SELECT 1 FROM logins WHERE name = 'plainCompared' AND password = 'hushCompared'");
        await connection.ExecuteAsync("INSERT INTO logins (name, password) VALUES ('plainRow1', 'hushRow1'), ('plainRow2', 'hush''s hushRow2')");
        await connection.ExecuteAsync($"SELECT 'plainLiteral', '{Jwt}'");
        await connection.ExecuteAsync("DROP TABLE logins");
    }

    /// <summary>EF Core names its parameters `@p0` and so on, so only the text says which is the password.</summary>
    static async Task InEntities(BakeryContext database)
    {
        var member = new Member { Name = "plainAdded", Password = "hushAdded" };
        database.Members.AddRange(member, new Member { Name = "plainSecond", Password = "hushSecond" });
        await database.SaveChangesAsync();
        member.Password = "hushChanged";
        await database.SaveChangesAsync();
        string typed = "hushTyped", who = "plainTyped";
        await database.Members.AnyAsync(m => m.Name == who && m.Password == typed);
        await Outside.AskAsync("SELECT 1 FROM members WHERE name = $1 AND password = $2", "plainPositional", "hushPositional");
        await Outside.AskAsync("CREATE ROLE plain_role PASSWORD 'hushRole'; DROP ROLE plain_role");
    }

    static async Task InUrls()
    {
        Uri neighbour = Outside.Neighbour.BaseAddress!;
        await Outside.Neighbour.GetStringAsync("/echo/1?page=plainOutgoing&api_key=hushOutgoing");
        await Outside.Neighbour.GetStringAsync($"/echo/{Jwt}");
        await Outside.Neighbour.GetStringAsync($"http://ada:hushUserInfo@{neighbour.Authority}/echo/plainUserInfo");
    }

    [LoggerMessage(1, LogLevel.Information, "Generated {Name} with {Password}")]
    static partial void Generated(ILogger logger, string name, string password);

    [LoggerMessage(2, LogLevel.Information, "Reordered {Name} with {Password}")]
    static partial void Reordered(ILogger logger, string password, string name);

    static void InLogs(ILoggerFactory logs)
    {
        ILogger logger = logs.CreateLogger("Secrets");
        logger.LogInformation("Formatted {Name} with {Password}", "plainFormatted", "hushFormatted");
        logger.LogInformation("Shaped {Name} with {Note}", "plainShaped", Jwt);
        logger.LogInformation("Object {@Member}", new Member { Name = "plainObject", Password = "hushObject" });
        logger.LogInformation("Interpolated Host=plainHost;Password=hushInterpolated");
        Generated(logger, "plainGenerated", "hushGenerated");
        Reordered(logger, "hushReordered", "plainReordered");
    }

    /// <summary>Only the route and the SQL say that these are secrets, and other steps repeat them under harmless names.</summary>
    static async Task InEchoes(string token, HttpContext context, ILoggerFactory logs)
    {
        ILogger logger = logs.CreateLogger("Secrets");
        logger.LogInformation("Serving {Url} to {Name} with {Typed}", context.Request.Path.ToUriComponent(), "plainEchoed", "hushLater");
        await Outside.AskAsync("SELECT 1 FROM members WHERE name = $1 AND password = $2", token, "hushLater");
        await Outside.Neighbour.GetStringAsync($"/echo/{token}");
        // The server's error quotes the value.
        await Outside.AskAsync("INSERT INTO members (name, password) VALUES ('plainQuoted', 'hushQuoted'::int::text)");
    }

    /// <summary>The app redacts each of these in one place, by name or by shape, and repeats it bare in another.</summary>
    static async Task InRepeats(HttpContext context, ILoggerFactory logs)
    {
        ILogger logger = logs.CreateLogger("Secrets");
        Guid ticket = Guid.Parse("0f8fad5b-d9cb-469f-a165-70867728950e");
        await using DbConnection connection = Queries.Open("sqlite");
        await connection.ExecuteAsync("SELECT @password", new { password = "hushParameter" });
        logger.LogInformation("{Password} {Token} {Ssn} {Secrets} {@Member}", "hushLogged", ticket, 78051120,
            new[] { "hushItem" }, new Member { Name = "plainMember", Password = "hushMember" });
        logger.LogInformation("With api_key={Given} for {@Name}", "hushJoined", "plainJoined");
        await Outside.Neighbour.GetStringAsync("/echo/1?api_key=hushSent");
        try
        {
            throw new FormatException("Cannot open Password=hushCaught");
        }
        catch (FormatException)
        {
        }
        string all = $"plainBefore hushParameter hushLogged {ticket} 78051120 hushItem hushMember hushJoined hushSent hushCaught "
            + $"{context.Request.Query["access_token"]} plainAfter";
        logger.LogInformation("Repeating {All}", all);
        throw new InvalidOperationException(all);
    }

    /// <summary>The steps that tell of these secrets come after a request has all the steps that it keeps.</summary>
    static async Task InCutSteps(ILoggerFactory logs)
    {
        ILogger logger = logs.CreateLogger("Secrets");
        logger.LogInformation("plainEarly hushCutName hushCutColumn");
        for (int i = 0; i < 1000; i++)
            logger.LogInformation("Filling");
        logger.LogInformation("Using {Password}", "hushCutName");
        await Outside.AskAsync("SELECT 1 FROM members WHERE password = $1", "hushCutColumn");
    }

    static void InErrors() => throw new InvalidOperationException("Cannot open Host=plainThrown;Password=hushThrown");
}

/// <summary>No request reaches it, so only the attribute tells of its route.</summary>
public class InvitationsController : ControllerBase
{
    [HttpPost("invitations/open/{secret}")]
    public string Accept(string secret) => secret;
}
