using Npgsql;

namespace Bakery;

/// <summary>What the service talks to. The test gives the addresses in the environment.</summary>
public static class Outside
{
    public static readonly NpgsqlDataSource Postgres = NpgsqlDataSource.Create(Setting("Postgres") + ";Maximum Pool Size=8");

    public static readonly HttpClient Neighbour =
        new(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(Setting("Neighbour")) };

    public static string Setting(string name) => Environment.GetEnvironmentVariable(name)!;

    public static async Task<object?> AskAsync(string sql, params object[] values)
    {
        await using NpgsqlCommand command = Postgres.CreateCommand(sql);
        foreach (object value in values)
            command.Parameters.AddWithValue(value);
        return await command.ExecuteScalarAsync();
    }
}
