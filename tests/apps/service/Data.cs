using Microsoft.EntityFrameworkCore;
using Npgsql;
using static Harness.Calls;

namespace Depot;

public sealed class Product
{
    int id;
    string name;
    decimal price;

    public Product(int id, string name, decimal price)
    {
        Count(ref Product_ctor);
        (this.id, this.name, this.price) = (id, name, price);
    }

    public int Id { get { Count(ref Product_get_Id); return id; } }
    public string Name { get { Count(ref Product_get_Name); return name; } }
    public decimal Price { get { Count(ref Product_get_Price); return price; } }
}

public sealed class DepotContext : DbContext
{
    public DepotContext(DbContextOptions<DepotContext> options) : base(options) => Count(ref DepotContext_ctor);

    public DbSet<Product> Products { get { Count(ref DepotContext_get_Products); return Set<Product>(); } }

    protected override void OnModelCreating(ModelBuilder model)
    {
        var product = model.Entity<Product>().ToTable("products");
        product.HasKey(p => p.Id);
        product.Property(p => p.Id).HasColumnName("id").ValueGeneratedNever();
        product.Property(p => p.Name).HasColumnName("name");
        product.Property(p => p.Price).HasColumnName("price");
    }
}

public interface IProducts
{
    Task<Product> FindAsync(int id);
    Task<List<Product>> ListAsync(decimal below);
    IAsyncEnumerable<string> StreamNamesAsync();
    Task RenameAsync(int id, string name);
}

public sealed class ProductRepository : IProducts
{
    readonly DepotContext context;

    public ProductRepository(DepotContext context)
    {
        Count(ref ProductRepository_ctor);
        this.context = context;
    }

    public Task<Product> FindAsync(int id)
    {
        Count(ref ProductRepository_FindAsync);
        return context.Products.SingleAsync(p => p.Id == id);
    }

    public async Task<List<Product>> ListAsync(decimal below)
    {
        Count(ref ProductRepository_ListAsync);
        return await context.Products.AsNoTracking().Where(p => p.Price < below).OrderBy(p => p.Id).ToListAsync();
    }

    public async IAsyncEnumerable<string> StreamNamesAsync()
    {
        Count(ref ProductRepository_StreamNamesAsync);
        await foreach (Product product in context.Products.OrderBy(p => p.Id).AsAsyncEnumerable())
            yield return product.Name;
    }

    public async Task RenameAsync(int id, string name)
    {
        Count(ref ProductRepository_RenameAsync);
        await context.Database.ExecuteSqlAsync($"UPDATE products SET name = {name} WHERE id = {id}");
    }
}

/// <summary>Queries written by hand, without EF Core.</summary>
public sealed class Stock
{
    readonly NpgsqlDataSource source;

    public Stock(NpgsqlDataSource source)
    {
        Count(ref Stock_ctor);
        this.source = source;
    }

    /// <summary>With a size of 0 the server fails the query.</summary>
    public async ValueTask<int> CountBoxesAsync(int product, int size)
    {
        Count(ref Stock_CountBoxesAsync);
        await using NpgsqlCommand command = source.CreateCommand("SELECT units / $2 FROM stock WHERE product = $1");
        command.Parameters.AddWithValue(product);
        command.Parameters.AddWithValue(size);
        await using NpgsqlDataReader reader = await command.ExecuteReaderAsync();
        return await reader.ReadAsync() ? reader.GetInt32(0) : 0;
    }
}
