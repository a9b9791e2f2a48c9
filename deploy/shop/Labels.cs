namespace Shop;

public record Address(string Street, string City);

public record Recipient(string Name, Address Address);

public record Shipment(int Number, Recipient Recipient);

public static class Labels
{
    public static string Print(Shipment shipment)
    {
        try
        {
            return $"{shipment.Number} TO {Town(shipment)}";
        }
        catch (Exception)
        {
            return $"{shipment.Number} HOLD AT DEPOT";
        }
    }

    static string Town(Shipment shipment) => shipment.Recipient.Address.City.ToUpperInvariant();
}
