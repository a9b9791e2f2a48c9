namespace Elsewhere;

public struct Part
{
    public long Number;
}
