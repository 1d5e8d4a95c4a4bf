#include "ingest/telemetry/jobstats.h"

#include "base/text/strbuf.h"
#include "ingest/io/json_lookup.h"

#define ZLIB_CONST
#include <zlib.h>

/* A job on 5,000 nodes of eight cards needs less. */
enum { MOST_JSON_BYTES = 4 << 20 };

static bool from_base64(const char *text, struct strbuf *bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    for (int held = 0; *text && *text != '=' && !is_blank(*text); text++) {
        const char *digit = strchr(digits, *text);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held >= 8) {
            held -= 8;
            strbuf_addc(bytes, (char)(bits >> held & 0xff));
        }
    }
    return true;
}

static bool from_gzip(const struct strbuf *packed, struct strbuf *plain)
{
    enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };
    unsigned char chunk[4096];
    z_stream stream = {.next_in = (const Bytef *)strbuf_text(packed),
                       .avail_in = (uInt)packed->length};
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    while (status == Z_OK && plain->length <= MOST_JSON_BYTES) {
        stream.next_out = chunk;
        stream.avail_out = sizeof(chunk);
        status = inflate(&stream, Z_NO_FLUSH);
        strbuf_add(plain, (const char *)chunk, sizeof(chunk) - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_STREAM_END;
}

struct card_values {
    struct total total;
    double most, zeros;
};

static struct json_object *member_object(struct json_object *object, const char *key)
{
    struct json_object *member = lookup(object, key);
    return json_object_is_type(member, json_type_object) ? member : NULL;
}

static struct card_values gather(struct json_object *nodes, const char *key, double most)
{
    struct card_values values = {.most = MISSING};
    struct json_object_iter node, card;
    json_object_object_foreachC(nodes, node)
    {
        struct json_object *cards = member_object(node.val, key);
        if (!cards)
            continue;
        json_object_object_foreachC(cards, card)
        {
            double value = lookup_number(card.val, "");
            value = value <= most ? value : MISSING;
            total_add(&values.total, value);
            values.most = greater(values.most, value);
            values.zeros += value == 0;
        }
    }
    return values;
}

static void sum_cards(struct json_object *nodes, struct jobstats *stats)
{
    struct card_values use = gather(nodes, "gpu_utilization", 100),
                       used = gather(nodes, "gpu_used_memory", 1e15),
                       sizes = gather(nodes, "gpu_total_memory", 1e15);
    stats->cards = (double)use.total.count;
    stats->idle_cards = use.zeros;
    stats->util = total_mean(use.total) / 100;
    if (!used.total.count || used.total.missing || used.total.count < use.total.count)
        return;
    stats->mem_used_bytes = used.total.sum;
    stats->card_peak_bytes = used.most;
    if (sizes.total.count == used.total.count && sizes.zeros == 0)
        stats->mem_total_bytes = sizes.total.sum;
}

bool jobstats_decode(const char *comment, struct jobstats *stats)
{
    struct strbuf packed = {0}, plain = {0};
    struct json_object *root = NULL;
    *stats = (struct jobstats){0, 0, MISSING, MISSING, MISSING, MISSING};
    if (strncmp(comment, "JS1:", 4) != 0 || list_has("None,Short", ',', span_of(comment + 4)))
        return true;
    if (from_base64(comment + 4, &packed) && from_gzip(&packed, &plain))
        root = json_tokener_parse(strbuf_text(&plain));
    struct json_object *nodes = member_object(root, "nodes");
    bool sound = nodes;
    if (sound)
        sum_cards(nodes, stats);
    json_object_put(root);
    strbuf_release(&packed);
    strbuf_release(&plain);
    return sound;
}
