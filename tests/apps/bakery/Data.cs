using System.ComponentModel.DataAnnotations.Schema;
using Microsoft.EntityFrameworkCore;

namespace Bakery;

[Table("orders")]
public sealed class Order
{
    [Column("id"), DatabaseGenerated(DatabaseGeneratedOption.None)] public int Id { get; set; }
    [Column("customer")] public string Customer { get; set; } = "";
}

[Table("lines")]
public sealed class Line
{
    [Column("id")] public int Id { get; set; }
    [Column("order_id")] public int OrderId { get; set; }
}

[Table("members")]
public sealed class Member
{
    [Column("id")] public int Id { get; set; }
    [Column("name")] public string Name { get; set; } = "";
    [Column("password")] public string Password { get; set; } = "";
}

public sealed class BakeryContext(DbContextOptions<BakeryContext> options) : DbContext(options)
{
    public DbSet<Order> Orders => Set<Order>();
    public DbSet<Line> Lines => Set<Line>();
    public DbSet<Member> Members => Set<Member>();
}
