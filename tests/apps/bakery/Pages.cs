using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Mvc.ApplicationParts;
using Microsoft.AspNetCore.Mvc.RazorPages;
using Microsoft.AspNetCore.Mvc.ViewFeatures;
using Microsoft.AspNetCore.Razor.Hosting;

[assembly: ProvideApplicationPartFactory(typeof(ConsolidatedAssemblyApplicationPartFactory))]
[assembly: RazorCompiledItem(typeof(Bakery.Pages_Recipe), "mvc.1.0.razor-page", "/Pages/Recipe.cshtml")]

namespace Bakery;

[IgnoreAntiforgeryToken]
public sealed class RecipeModel : PageModel
{
    public string Text { get; private set; } = "";

    public void OnGet(int id) => Text = $"recipe {id}";
    public void OnGetPrint(int id) => Text = $"printed {id}";

    public async Task OnPostAsync(int id)
    {
        await Task.Yield();
        Text = $"saved {id}";
    }
}

/// <summary>
/// What the Razor compiler makes of a file with `@page "{id:int}"`, `@model RecipeModel` and
/// `@Model.Text`. Running that compiler would double the time of the build.
/// </summary>
[RazorCompiledItemMetadata("RouteTemplate", "{id:int}")]
[RazorCompiledItemMetadata("Identifier", "/Pages/Recipe.cshtml")]
public sealed class Pages_Recipe : Page
{
    public ViewDataDictionary<RecipeModel> ViewData => (ViewDataDictionary<RecipeModel>)PageContext.ViewData;
    public RecipeModel Model => ViewData.Model;

    public override Task ExecuteAsync()
    {
        Write(Model.Text);
        return Task.CompletedTask;
    }
}
