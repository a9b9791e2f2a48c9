using Microsoft.AspNetCore.Mvc;

namespace Shop;

[ApiController, Route("tenants/{tenant}/orders")]
public class OrdersController(OrderHistory history) : ControllerBase
{
    [HttpGet]
    public Task<List<PastOrder>> List(string tenant) => history.ListAsync(tenant);
}
