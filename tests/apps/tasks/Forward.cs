namespace Tasks;

/// <summary>Methods that return a task which they do not await.</summary>
public static class Forward
{
    public static Task Plain(string name, Func<Task> start) => start();
    public static Task<T> Of<T>(string name, Func<Task<T>> start) => start();
    public static ValueTask PlainValue(string name, Func<ValueTask> start) => start();
    public static ValueTask<T> Value<T>(string name, Func<ValueTask<T>> start) => start();

    public static Task<long> Number(long id, Task<long> task) => task;
    public static ValueTask<long> Read(long id, System.Threading.Channels.ChannelReader<long> reader) => reader.ReadAsync();
    public static Task<string> GetPassword(Task<string> task) => task;
    public static ValueTask<string> ReadPassword(ValueTask<string> task) => task;
}
