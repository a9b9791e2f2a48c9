namespace Shop;

public record Crate(int Kilograms, int LengthMm, int WidthMm, int HeightMm);

public static class Crates
{
    const int Litre = 1_000_000, FreeVolume = 100 * Litre;

    /// <summary>A crate pays for its weight, and a bulky one also for its room.</summary>
    public static decimal Price(Crate crate)
    {
        decimal price = 6 + 0.40m * crate.Kilograms;
        int volume = crate.LengthMm * crate.WidthMm * crate.HeightMm;
        if (volume > FreeVolume)
            price += 0.05m * ((volume - FreeVolume) / Litre);
        return price;
    }
}
