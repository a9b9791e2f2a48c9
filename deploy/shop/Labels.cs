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
            string town = shipment.Recipient.Address.City.ToUpperInvariant();
            return $"{shipment.Number} TO {town}";
        }
        catch (Exception)
        {
            return $"{shipment.Number} HOLD AT DEPOT";
        }
    }
}
