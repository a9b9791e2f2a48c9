using System.Net;
using Microsoft.AspNetCore.Mvc;

namespace Shop;

[ApiController, Route("deliveries")]
public class DeliveriesController(CourierClient courier) : ControllerBase
{
    [HttpPost]
    public Task<Delivery> Estimate(Destination destination) => courier.EstimateAsync(CourierUrl(), destination);

    // The shop plays the courier too, so that the demo is one process.
    Uri CourierUrl() =>
        new($"http://{new IPEndPoint(HttpContext.Connection.LocalIpAddress!, HttpContext.Connection.LocalPort)}/courier/estimates");
}
