using static Till.Lines;

namespace Till;

/// <summary>Calls that end in each way. In all of them, `stage` is 2 at the return or the throw, and 3 after a `finally`.</summary>
public static class Exits
{
    public static int Choose(int way)
    {
        int stage = 1;
        Keep(stage);
        try
        {
            stage = 2;
            way += 10;
            if (way == 11)
                throw new FormatException(); // mark:throw
            return way == 12 ? -1 : 1; // mark:return
        }
        finally
        {
            stage = 3;
            Keep(stage);
        }
    }

    /// <summary>Its `finally` throws and catches an exception of its own.</summary>
    public static int Tidy(int way)
    {
        int stage = 2;
        try
        {
            if (way == 1)
                throw new FormatException(); // mark:tidy-throw
            return stage; // mark:tidy-return
        }
        finally
        {
            stage = 3;
            try
            {
                Keep(int.Parse("none"));
            }
            catch (FormatException)
            {
                Keep(stage);
            }
        }
    }

    public static async Task<int> ChooseAsync(int way)
    {
        int stage = 1;
        try
        {
            await Task.Yield();
            stage++;
            if (way == 1)
                throw new FormatException(); // mark:async-throw
            return way == 2 ? -1 : 1; // mark:async-return
        }
        finally
        {
            stage = 3;
        }
    }

    public static async Task<int> Linger(int way)
    {
        int stage = 2;
        try
        {
            if (way != 2)
                return way == 1 ? throw new FormatException() : stage;
        }
        finally
        {
            await Task.Yield();
            stage++;
        }
        stage--;
        Keep(stage);
        return stage; // mark:lingered
    }

    public static Task<int> Forward(int way)
    {
        int stage = 2;
        Keep(stage);
        return ChooseAsync(way); // mark:forward
    }

    public static IEnumerable<int> Items()
    {
        yield return 1;
    }
}
