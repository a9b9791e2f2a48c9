namespace Shop;

public record Destination(string City, string Country);

public record Delivery(int Days);

public class CourierClient(HttpClient http, ILogger<CourierClient> logger)
{
    const int Attempts = 3, PauseMs = 125;
    static readonly Delivery Guess = new(14);

    public async Task<Delivery> EstimateAsync(Uri courier, Destination destination)
    {
        for (int attempt = 1; ; attempt++)
        {
            using HttpResponseMessage answer = await http.PostAsJsonAsync(courier, destination);
            if (answer.IsSuccessStatusCode)
                return (await answer.Content.ReadFromJsonAsync<Delivery>())!;
            if (attempt == Attempts)
                break;
            await Task.Delay(PauseMs);
        }
        logger.LogWarning("The courier gave no estimate in {Attempts} attempts; guessing {Days} days", Attempts, Guess.Days);
        return Guess;
    }
}

/// <summary>Stands in for another company's service, which knows countries by their ISO codes.</summary>
public static class CourierService
{
    public static IResult Answer(Destination destination) => destination.Country switch
    {
        "DE" or "FR" => Results.Ok(new Delivery(2)),
        "GB" => Results.Ok(new Delivery(4)),
        _ => Results.BadRequest(),
    };
}
