using System.Text.Json;

namespace Harness;

/// <summary>
/// The service's own count of its calls. Each method that runs after start-up has a field, named as
/// clrprobe names the method, with an underscore for each run of punctuation. Counting takes ten
/// bytes of IL and one instruction, so a small method is inlined as it would be without it.
/// </summary>
public static class Calls
{
    public static void Count(ref long calls) => Interlocked.Increment(ref calls);

    public static string ToJson() =>
        JsonSerializer.Serialize(typeof(Calls).GetFields().ToDictionary(f => f.Name, f => f.GetValue(null)));

    public static long AuditQueue_AddAsync;
    public static long AuditWorker_WriteAsync;
    public static long DepotContext_ctor, DepotContext_get_Products;
    public static long Endpoints_Band, Endpoints_Map_lambda_0, Endpoints_Map_lambda_1, Endpoints_Map_lambda_2,
        Endpoints_Map_lambda_3, Endpoints_Quote, Endpoints_Summary, Endpoints_Total;
    public static long ErrorReplies_InvokeAsync;
    public static long NewName_ctor, NewName_get_Text, NewName_set_Text;
    public static long PricesController_Band, PricesController_Greet, PricesController_Gross, PricesController_Ping,
        PricesController_Summary, PricesController_Total, PricesController_ctor;
    public static long Pricing_Gross;
    public static long ProductRepository_FindAsync, ProductRepository_ListAsync, ProductRepository_RenameAsync,
        ProductRepository_StreamNamesAsync, ProductRepository_ctor;
    public static long Product_ctor, Product_get_Id, Product_get_Name, Product_get_Price;
    public static long ProductsController_Boxes, ProductsController_Get, ProductsController_List,
        ProductsController_Names, ProductsController_Quote, ProductsController_Rename, ProductsController_ctor;
    public static long Quotes_ConvertAsync, Quotes_ctor;
    public static long RatesClient_GetRateAsync, RatesClient_SendAsync, RatesClient_ctor;
    public static long RequestIds_InvokeAsync;
    public static long Stock_CountBoxesAsync, Stock_ctor;
}
