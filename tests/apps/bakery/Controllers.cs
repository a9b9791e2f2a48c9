using Microsoft.AspNetCore.Mvc;
using Microsoft.EntityFrameworkCore;

namespace Bakery;

[ApiController, Route("orders")]
public sealed class OrdersController(BakeryContext database) : ControllerBase
{
    [HttpGet("{id:int}")]
    public string Find(int id) => $"order {id}";

    /// <summary>An overload, which is another route's handler.</summary>
    [HttpGet("of/{customer}")]
    public string Find(string customer) => $"orders of {customer}";

    /// <summary>One query for the orders, and one more for each of them.</summary>
    [HttpGet]
    public async Task<int> CountLines()
    {
        int count = 0;
        foreach (Order order in await database.Orders.OrderBy(o => o.Id).ToListAsync())
            count += await database.Lines.CountAsync(line => line.OrderId == order.Id);
        return count;
    }

    [HttpPost]
    public async Task Add(Order order)
    {
        database.Orders.Add(order);
        await database.SaveChangesAsync();
    }
}

/// <summary>Has a conventional route, whose pattern many actions share.</summary>
public sealed class ShelfController : Controller
{
    public string Show(int id) => $"shelf {id}";
    public string Clear(int id) => $"cleared {id}";
}
