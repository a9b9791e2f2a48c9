namespace Bakery;

/// <summary>Makes queries and calls outside any request, on the threads that serve requests.</summary>
public static class Worker
{
    static volatile bool running;
    static Task<int> rounds = null!;

    public static void Start()
    {
        running = true;
        rounds = Task.Run(async () =>
        {
            int count = 0;
            do
            {
                await Outside.AskAsync("SELECT $1 AS worker", -1);
                await Outside.Neighbour.PostAsync("/status/200", null);
                count++;
            } while (running);
            return count;
        });
    }

    /// <summary>Returns how many it has made of each.</summary>
    public static Task<int> StopAsync()
    {
        running = false;
        return rounds;
    }
}
