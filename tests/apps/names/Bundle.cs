using System.Reflection;

namespace Names;

/// <summary>Publishes this app as one file, with the SDK's own bundler.</summary>
static class Bundle
{
    public static void Write(string folder, string sdk)
    {
        string root = Path.GetFullPath(Path.Join(typeof(object).Assembly.Location, "../../../.."));
        Assembly tools = Assembly.LoadFrom(Path.Join(sdk, "Microsoft.NET.HostModel.dll"));
        Type Tool(string name) => tools.GetType("Microsoft.NET.HostModel." + name, throwOnError: true)!;

        string host = Path.Join(folder, "host");
        MethodInfo createHost = Tool("AppHost.HostWriter").GetMethod("CreateAppHost")!;
        createHost.Invoke(null, WithDefaults(createHost, Path.Join(sdk, "AppHostTemplate/apphost"), host, "names.dll"));

        string[] names = ["names", "names.dll", "names_library.dll", "names.runtimeconfig.json"];
        Array files = Array.CreateInstance(Tool("Bundle.FileSpec"), names.Length);
        for (int i = 0; i < names.Length; i++)
        {
            string source = i == 0 ? host : Path.Join(AppContext.BaseDirectory, names[i]);
            files.SetValue(Activator.CreateInstance(Tool("Bundle.FileSpec"), source, names[i]), i);
        }
        ConstructorInfo createBundler = Tool("Bundle.Bundler").GetConstructors().Single();
        object bundler = createBundler.Invoke(WithDefaults(createBundler, "names", folder));
        bundler.GetType().GetMethod("GenerateBundle")!.Invoke(bundler, [files]);
        Console.Write(root);
    }

    static object?[] WithDefaults(MethodBase method, params object[] first) =>
        [.. first, .. method.GetParameters().Skip(first.Length).Select(_ => Type.Missing)];
}
