namespace Shop;

public static class PriceFeed
{
    public static event Action<decimal>? Changed;

    public static int Watchers => Changed?.GetInvocationList().Length ?? 0;
}

/// <summary>Follows a product's price for as long as one request takes.</summary>
public class PriceWatch(string sku)
{
    readonly decimal[] history = new decimal[2000];
    int changes;

    public string Sku => sku;

    public static decimal Follow(Product product, PlantedLimit limit)
    {
        var watch = new PriceWatch(product.Sku);
        if (PriceFeed.Watchers < limit.Count)
            PriceFeed.Changed += watch.Note;
        watch.Note(product.Price);
        return watch.history[0];
    }

    void Note(decimal price) => history[changes++ % history.Length] = price;
}

/// <summary>How much of what is never let go may pile up, so that the demo can run all day.</summary>
public record PlantedLimit(int Count);
