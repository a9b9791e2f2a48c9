namespace Incidents.Library;

public static class Postage
{
    public static int Price(int grams)
    {
        int price = Round(grams) / 10;
        return price > 0 ? price + 50 : 0;
    }

    static int Round(int grams) => (grams + 99) / 100 * 100;
}
