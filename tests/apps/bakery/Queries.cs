using System.Data.Common;
using Dapper;
using Microsoft.Data.SqlClient;
using Microsoft.Data.Sqlite;
using MySqlConnector;
using Npgsql;

namespace Bakery;

/// <summary>The same uses of ADO.NET, on each provider.</summary>
public static class Queries
{
    static Queries() => SQLitePCL.raw.SetProvider(new SQLitePCL.SQLite3Provider_sqlite3());

    public static void Map(IEndpointRouteBuilder routes)
    {
        routes.MapGet("/sql/{provider}/commands", Commands);
        routes.MapGet("/sql/{provider}/batch", Batch);
        routes.MapGet("/sql/{provider}/transactions", Transactions);
        routes.MapGet("/sql/{provider}/failures", Failures);
        routes.MapGet("/sql/closed", OnClosedConnection);
        routes.MapGet("/sql/repeat/{count:int}", Repeat);
        routes.MapGet("/sql/distinct/{name}", Distinct);
    }

    public static DbConnection Open(string provider)
    {
        DbConnection connection = provider switch
        {
            "npgsql" => Outside.Postgres.CreateConnection(),
            "sqlite" => new SqliteConnection("Data Source=:memory:"),
            _ => new MySqlConnection(Outside.Setting("MariaDb")),
        };
        connection.Open();
        return connection;
    }

    static DbCommand Command(DbConnection connection, string sql, object? value = null)
    {
        DbCommand command = connection.CreateCommand();
        command.CommandText = sql;
        if (value is not null)
            command.Parameters.Add(Parameter(command, value));
        return command;
    }

    static DbParameter Parameter(DbCommand command, object value)
    {
        DbParameter parameter = command.CreateParameter();
        (parameter.ParameterName, parameter.Value) = ("@value", value);
        return parameter;
    }

    static async Task<string> Commands(string provider)
    {
        await using DbConnection connection = Open(provider);
        Command(connection, "SELECT @value AS scalar", 1).ExecuteScalar();
        await Command(connection, "SELECT @value AS scalar_async", "rye").ExecuteScalarAsync();
        Command(connection, "SELECT @value AS non_query", 2.5).ExecuteNonQuery();
        await Command(connection, "SELECT @value AS non_query_async", true).ExecuteNonQueryAsync();
        Command(connection, "SELECT @value AS reader", 1L << 40).ExecuteReader().Dispose();
        await (await Command(connection, "SELECT @value AS reader_async", DBNull.Value).ExecuteReaderAsync()).DisposeAsync();
        return await connection.QuerySingleAsync<string>("SELECT @loaf AS dapper", new { loaf = "spelt" });
    }

    static async Task Batch(string provider)
    {
        await using DbConnection connection = Open(provider);
        await using DbBatch batch = connection.CreateBatch();
        foreach (string name in new[] { "one", "two" })
        {
            DbBatchCommand command = batch.CreateBatchCommand();
            command.CommandText = $"SELECT @{name} AS batch_{name}";
            DbParameter parameter = Parameter(connection.CreateCommand(), name);
            parameter.ParameterName = $"@{name}";
            command.Parameters.Add(parameter);
            batch.BatchCommands.Add(command);
        }
        await batch.ExecuteNonQueryAsync();
    }

    static async Task Transactions(string provider)
    {
        await using DbConnection connection = Open(provider);
        await using (DbTransaction kept = await connection.BeginTransactionAsync())
        {
            await connection.ExecuteAsync("SELECT 1 AS kept", transaction: kept);
            await kept.CommitAsync();
        }
        using DbTransaction undone = connection.BeginTransaction();
        connection.Execute("SELECT 1 AS undone", transaction: undone);
        undone.Rollback();
    }

    /// <summary>Returns the messages of a first statement that fails, and of a later one.</summary>
    static async Task<string[]> Failures(string provider)
    {
        await using DbConnection connection = Open(provider);
        return
        [
            await MessageOf(() => Command(connection, "SELECT * FROM missing_first").ExecuteScalarAsync()),
            await MessageOf(async () =>
            {
                await using DbDataReader reader = await Command(connection, "SELECT 1; SELECT * FROM missing_later").ExecuteReaderAsync();
                await reader.NextResultAsync();
            }),
        ];
    }

    /// <summary>There is no SQL Server, but a command gets as far as to find its connection closed.</summary>
    static async Task<string[]> OnClosedConnection()
    {
        await using var connection = new SqlConnection();
        return
        [
            await MessageOf(() => Task.FromResult(Command(connection, "SELECT @value AS reader", 1).ExecuteReader())),
            await MessageOf(() => Command(connection, "SELECT @value AS reader_async", 2).ExecuteReaderAsync()),
            await MessageOf(() => Task.FromResult(Command(connection, "SELECT @value AS non_query", 3).ExecuteNonQuery())),
            await MessageOf(() => Command(connection, "SELECT @value AS non_query_async", 4).ExecuteNonQueryAsync()),
            await MessageOf(() => Task.FromResult(Command(connection, "SELECT @value AS scalar", 5).ExecuteScalar())),
            await MessageOf(() => Command(connection, "SELECT @value AS scalar_async", 6).ExecuteScalarAsync()),
        ];
    }

    static async Task<string> MessageOf(Func<Task> query)
    {
        try
        {
            await query();
            return "it did not fail";
        }
        catch (Exception exception) when (exception is DbException or InvalidOperationException)
        {
            return exception.Message;
        }
    }

    static void Repeat(int count)
    {
        using DbConnection connection = Open("sqlite");
        using DbCommand command = Command(connection, "SELECT 1 AS repeated");
        for (int i = 0; i < count; i++)
            command.ExecuteScalar();
    }

    /// <summary>The text is long, so that keeping every one would show in the agent's memory.</summary>
    static void Distinct(string name)
    {
        using DbConnection connection = Open("sqlite");
        using DbCommand command = Command(connection, $"SELECT 1 AS column_{name}_{new string('x', 2000)}");
        command.ExecuteScalar();
    }
}
