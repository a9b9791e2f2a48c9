#include "api/routes/page.h"

#include "agent/support/embed.h"

/* web/CMakeLists.txt writes the list, with a PAGE_FILE(name, path, source) for each file. */
#define PAGE_FILE(name, path, source)                                                              \
    static struct reader name(void);                                                               \
    EMBED_FILE(name, source)
#include <page_files.inc>
#undef PAGE_FILE

static const struct page_file {
    const char *path;
    struct reader (*bytes)(void);
} files[] = {
#define PAGE_FILE(name, path, source) {path, name},
#include <page_files.inc>
};

static const char *media_type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".json", MEDIA_JSON},
        {".svg", "image/svg+xml"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (strcmp(extension, types[i][0]) == 0)
            return types[i][1];
    return MEDIA_TEXT;
}

bool page_serve(const struct request *request, struct response *response, struct error *err)
{
    const char *path = request->subject[0] ? request->subject : "index.html";
    for (const struct page_file *file = files; file < files + COUNT_OF(files); file++)
        if (strcmp(file->path, path) == 0)
            return response_bytes(response, media_type_of(path), file->bytes(), err);
    return error_set(err, ERR_NOT_FOUND, "the page has no file %.200s; open / for the page", path);
}
