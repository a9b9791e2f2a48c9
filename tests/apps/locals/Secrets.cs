using static Till.Lines;

namespace Till;

/// <summary>Each secret has "hush" in it.</summary>
public static class Secrets
{
    static string Text(string start) => start + Environment.TickCount64.ToString()[..0];

    public static void Plain()
    {
        const string ApiKey = "hush-constant", Setting = "Host=db;Password=hush-shape", Greeting = "hello";
        string password = Text("hush-name"), connection = Text("Host=db;Password=hush-shape"), user = Text("ada");
        (string user, string password) login = (Text("ada"), Text("hush-tuple"));
        var logins = new List<(string user, string password)> { login };
        Keep(password); Keep(connection); Keep(user); Keep(login); Keep(logins); Keep(ApiKey + Setting + Greeting); // mark:plain
    }

    public static async Task Hoisted()
    {
        string password = Text("hush-hoisted"), user = Text("ada");
        (string user, string password) login = (Text("ada"), Text("hush-tuple"));
        await Task.Yield();
        Keep(password); Keep(user); Keep(login); // mark:hoisted
    }

    public static void Captured()
    {
        string password = Text("hush-captured"), user = Text("ada");
        (string user, string password) login = (Text("ada"), Text("hush-tuple"));
        Action use = () =>
        {
            Keep(password); Keep(user); Keep(login); // mark:captured
        };
        use();
    }

    public static void GetPassword()
    {
        const string Fallback = "hush-constant";
        string found = Text("hush-method");
        byte[] bytes = System.Text.Encoding.UTF8.GetBytes(found);
        int length = found.Length;
        object boxed = found;
        Keep(found); Keep(bytes); Keep(length); Keep(boxed); Keep(Fallback); // mark:method
    }

    public static async Task GetPasswordAsync()
    {
        string found = Text("hush-async-method");
        await Task.Yield();
        Keep(found); // mark:async-method
    }

    public static void Fail()
    {
        string password = Text("hush-throw"), user = Text("ada");
        Keep(password);
        Keep(user);
        throw new FormatException();
    }
}
