#include "agent/render/event_head.h"

#include "agent/render/json.h"
#include "agent/render/text.h"
#include "agent/render/times.h"
#include "profiler/shared/base/spell.h"

#include <inttypes.h>

void event_head_write_json(struct writer *out, uint64_t seq, int64_t wall_ns)
{
    writer_text(out, "{\"seq\":");
    spell_unsigned(out, seq, 1);
    writer_text(out, ",\"time\":\"");
    times_write_rfc3339(out, wall_ns);
    writer_u8(out, '"');
}

void event_head_write_thread_json(struct writer *out, uint32_t id, struct reader name)
{
    writer_format(out, ",\"thread\":{\"id\":%u,\"name\":%s", id, name.left > 0 ? "\"" : "null");
    json_write_utf8(out, name);
    writer_text(out, name.left > 0 ? "\"}" : "}");
}

void event_head_write_thread_text(struct writer *out, uint32_t id, struct reader name, uint64_t seq)
{
    writer_format(out, "  thread %u%s", id, name.left > 0 ? " (" : "");
    text_write_utf8(out, name);
    writer_format(out, "%s  #%" PRIu64 "\n", name.left > 0 ? ")" : "", seq);
}
