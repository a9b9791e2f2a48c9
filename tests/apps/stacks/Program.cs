namespace Stacks;

public static class Program
{
    static void Main() => Harness.Commands.Serve(typeof(Program));

    public static void Warm() => Code.Warm();
    public static string ParkEveryKind(string round) => Code.ParkEveryKind(round);
    public static string ParkInPrecompiled() => Parking.Start("precompiled", Methods.Precompiled);
    public static string ParkDeep(int depth) => Crowds.ParkDeep(depth);
    public static void ParkCrowd(int count) => Crowds.ParkCrowd(count);
    public static void ParkAtDepth(int count, int depth) => Crowds.ParkAtDepth(count, depth);
    public static double TimeCollection() => Crowds.TimeCollection();
    public static void NextTurn(int count) => Turns.Next(count);
    public static void StartMover() => Crowds.StartMover();
    public static void StartCollecting() => Crowds.StartCollecting();
    public static void UsePool() => Task.Delay(1).ContinueWith(_ => { }).Wait();
    public static string Unload(int count) => Plugins.Unload(count);
    public static void EnterPlugin() => Plugins.Enter();
    public static void NoteNativeCode() => Rig.NoteNativeCode();
    public static string Sweep() => Rig.Sweep();
    public static bool UnloadWhileHeld(int timeoutMs) => Rig.UnloadWhileHeld(timeoutMs);
    public static void ReplaceWhileHeld() => Rig.ReplaceWhileHeld();
    public static int Order(int id) => Orders.Place(id);
    public static string Callers() => Orders.Callers;
    public static Task<int> OrderLater(int id) => Orders.PlaceLater(id);
    public static int OrderDeep(int depth) => Orders.PlaceDeep(depth);
}
