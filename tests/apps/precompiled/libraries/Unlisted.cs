// This lies in the app's folder, but not in its deps.json, so the runtime does not find it.
public static class Unlisted
{
    public static int Rate(int x) => x;
}
