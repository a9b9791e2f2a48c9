namespace Plugin;

public class Entry
{
    public class Parcel;

    static readonly List<Parcel> Parcels = [.. Enumerable.Range(0, 7).Select(_ => new Parcel())];

    public int Count { get; } = Parcels.Count;
}
