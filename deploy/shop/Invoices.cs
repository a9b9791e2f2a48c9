namespace Shop;

public record Invoice(int Number, string Tenant, string? Email);

/// <summary>Sends invoices in the background, one at a time.</summary>
public class Invoices(PlantedLimit limit)
{
    readonly SemaphoreSlim mailer = new(1);
    int unsent;

    public int Accept(Invoice invoice)
    {
        if (Volatile.Read(ref unsent) < limit.Count)
            _ = DeliverAsync(invoice);
        return invoice.Number;
    }

    async Task DeliverAsync(Invoice invoice)
    {
        Interlocked.Increment(ref unsent);
        await SendAsync(invoice);
        Interlocked.Decrement(ref unsent);
    }

    async Task SendAsync(Invoice invoice)
    {
        await mailer.WaitAsync();
        if (invoice.Email is null)
            return;
        await Task.Delay(5); // Stands in for the mail server.
        mailer.Release();
    }
}
