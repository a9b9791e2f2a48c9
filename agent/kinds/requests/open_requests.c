#define HASH_NONFATAL_OOM 1

#include "agent/kinds/requests/open_requests.h"

#include <stdlib.h>

enum {
    /* Growing buffers take up to twice what is counted. */
    MAX_BYTES = 14 << 20,
    MAX_BYTES_FOR_STEPS = 8 << 20,
    MAX_BYTES_OF_ONE = 1 << 20,
    ALLOCATION_BYTES = 128, /* the least that a buffer costs */
};

static void charge(struct open_requests *all, struct open_request *request, size_t size_bytes)
{
    all->size_bytes += size_bytes;
    request->size_bytes += size_bytes;
}

struct open_request *open_requests_add(struct open_requests *all, uint64_t tag)
{
    struct open_request *request = all->size_bytes < MAX_BYTES ? calloc(1, sizeof *request) : NULL;
    if (!request)
        return NULL;
    request->tag = tag;
    HASH_ADD(hh, all->by_tag, tag, sizeof tag, request);
    if (!request->hh.tbl) {
        free(request);
        return NULL;
    }
    charge(all, request, sizeof *request + ALLOCATION_BYTES);
    return request;
}

struct open_request *open_requests_find(const struct open_requests *all, uint64_t tag)
{
    struct open_request *request;
    HASH_FIND(hh, all->by_tag, &tag, sizeof tag, request);
    return request;
}

void open_requests_remove(struct open_requests *all, struct open_request *request)
{
    HASH_DEL(all->by_tag, request);
    all->size_bytes -= request->size_bytes;
    FOR_EACH (step, &request->steps)
        writer_free(&step->parts);
    echoes_free(&request->echoes);
    vector_free(&request->steps);
    vector_free(&request->queries);
    writer_free(&request->texts);
    free(request);
}

void open_requests_set_text(struct open_requests *all, struct open_request *request,
                            enum request_text which, struct reader text)
{
    if (request->places[which].size > 0 || text.left == 0)
        return;
    size_t start = request->texts.size;
    writer_bytes(&request->texts, text.next, text.left);
    writer_u8(&request->texts, 0);
    if (request->texts.failed) {
        writer_rewind(&request->texts, start);
        return;
    }
    request->places[which].start = (uint32_t)start;
    request->places[which].size = (uint32_t)text.left;
    charge(all, request, text.left + 1);
}

void open_requests_replace_text(struct open_requests *all, struct open_request *request,
                                enum request_text which, struct reader text)
{
    request->places[which].size = 0;
    open_requests_set_text(all, request, which, text);
}

void open_requests_keep_text(struct open_request *request, enum request_text which,
                             enum request_text as)
{
    if (request->places[as].size == 0)
        request->places[as] = request->places[which];
}

const char *open_requests_text(const struct open_request *request, enum request_text which)
{
    return request->places[which].size > 0
               ? (const char *)request->texts.data + request->places[which].start
               : "";
}

struct request_event open_requests_event(const struct open_request *request)
{
    return (struct request_event){.figures = request->figures,
                                  .verb = open_requests_text(request, TEXT_VERB),
                                  .path = open_requests_text(request, TEXT_PATH),
                                  .query = open_requests_text(request, TEXT_QUERY),
                                  .route = open_requests_text(request, TEXT_ROUTE),
                                  .handler = request->handler ? request->handler : "",
                                  .trace_id = open_requests_text(request, TEXT_TRACE_ID),
                                  .causes = reader_of(open_requests_text(request, TEXT_CAUSES),
                                                      request->places[TEXT_CAUSES].size)};
}

uint32_t open_requests_add_step(struct open_requests *all, struct open_request *request,
                                struct step step, struct reader parts)
{
    size_t index = request->steps.count;
    if (index < REQUEST_MAX_STEPS && request->size_bytes < MAX_BYTES_OF_ONE &&
        all->size_bytes < MAX_BYTES_FOR_STEPS)
        vector_add(&request->steps, step);
    if (request->steps.count == index) {
        request->figures.steps_cut++;
        return NO_STEP;
    }
    charge(all, request, sizeof step + ALLOCATION_BYTES);
    open_requests_extend_step(all, request, (uint32_t)index, parts);
    return (uint32_t)index;
}

void open_requests_extend_step(struct open_requests *all, struct open_request *request,
                               uint32_t index, struct reader parts)
{
    writer_bytes(&request->steps.at[index].parts, parts.next, parts.left);
    charge(all, request, parts.left);
}

void open_requests_add_secrets(struct open_requests *all, struct open_request *request,
                               struct reader fingerprints)
{
    size_t count = request->echoes.secrets.count;
    echoes_add_fingerprints(&request->echoes, fingerprints);
    charge(all, request, (request->echoes.secrets.count - count) * sizeof(struct fingerprint));
}

void open_requests_count_query(struct open_requests *all, struct open_request *request,
                               struct total *query)
{
    size_t i = request->queries.count;
    while (i > 0 && request->queries.at[i - 1].query != query)
        i--;
    if (i == 0 && all->size_bytes < MAX_BYTES) {
        vector_add(&request->queries, (struct query_count){.query = query});
        charge(all, request, sizeof *request->queries.at);
        i = request->queries.failed ? 0 : request->queries.count;
    }
    uint64_t count = i > 0 ? ++request->queries.at[i - 1].count : 1;
    query->most_per_request = MAX_OF(query->most_per_request, count);
}
