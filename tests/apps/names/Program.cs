using Names;

if (args is ["metadata" or "lines", ..])
{
    Oracle.Run(args[0], args[1..]);
    return;
}
if (args is ["traces" or "frames"])
{
    await Traces.Print(asFrames: args[0] == "frames");
    return;
}
if (args is ["bundle", string folder, string sdk])
{
    Bundle.Write(folder, sdk);
    return;
}

Func<int, int> twice = x => x * 2;
int TopLocal(int x) => twice(x) + args.Length;
TopLocal(1);
Harness.Commands.Serve(typeof(Loading));
