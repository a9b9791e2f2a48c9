/* The `dotnet` command, which NuGet does not have for musl or for arm64. All that it does is in
 * hostfxr. */
int hostfxr_main(int argc, const char **argv);

int main(int argc, const char **argv)
{
    return hostfxr_main(argc, argv);
}
