/* Jobstats comments: JSON, in gzip (RFC 1952), in base64 (RFC 4648). */
#include "jobstats.h"

#include "node.h"

#include <zlib.h>

#define MIB INT64_C(1048576)

static void write_per_gpu(struct text *json, const char *key, int gpus, int64_t value)
{
    text_string(json, ",\"");
    text_string(json, key);
    for (int gpu = 0; gpu < gpus; gpu++) {
        text_number(json, gpu == 0 ? "\":{\"" : ",\"", gpu);
        text_number(json, "\":", value);
    }
    text_char(json, '}');
}

static void write_json(struct text *json, const struct job *job)
{
    const struct node *node = job->nodes[0];
    int64_t elapsed_s = job->end - job->start;
    int64_t card_mib = gpu_types[node->type->gpu].mem_mib;
    int gpus = job->each.gpus;

    text_string(json, "{\"nodes\":{\"");
    text_char(json, node->type->prefix);
    text_padded(json, (uint64_t)node->number, 2);
    text_number(json, "\":{\"total_memory\":", job->each.mem_mib * MIB);
    text_number(json, ",\"used_memory\":", job->rss_mib * MIB);
    text_number(json,
                ",\"total_time\":", (int64_t)(job->cpu_use * job->each.cpus * (double)elapsed_s));
    text_number(json, ",\"cpus\":", job->each.cpus);
    write_per_gpu(json, "gpu_total_memory", gpus, card_mib * MIB);
    write_per_gpu(json, "gpu_used_memory", gpus, card_mib * job->gpu_mem_percent / 100 * MIB);
    write_per_gpu(json, "gpu_utilization", gpus, job->gpu_percent);
    text_number(json, "}},\"total_time\":", elapsed_s);
    text_number(json, ",\"gpus\":", gpus);
    text_char(json, '}');
}

static void write_little_endian(struct text *out, uint64_t value, int byte_count)
{
    for (int i = 0; i < byte_count; i++)
        text_char(out, (char)(value >> (8 * i) & 0xff));
}

/* One stored block: compressed bytes would differ between builds of zlib, and the log with them. */
static void write_gzip(struct text *out, const struct text *plain)
{
    static const unsigned char header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    text_bytes(out, header, sizeof header);
    text_char(out, 1);
    write_little_endian(out, plain->length, 2);
    write_little_endian(out, ~plain->length, 2);
    text_bytes(out, plain->bytes, plain->length);
    write_little_endian(out, crc32(0, (const Bytef *)plain->bytes, (uInt)plain->length), 4);
    write_little_endian(out, plain->length, 4);
}

static void write_base64(struct text *out, const struct text *raw)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < raw->length; at += 3) {
        size_t count = raw->length - at < 3 ? raw->length - at : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(unsigned char)raw->bytes[at + i] << (16 - 8 * i);
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++)
            group[i] = digits[bits >> (18 - 6 * i) & 63];
        text_bytes(out, group, sizeof group);
    }
}

void jobstats_write(struct text *out, const struct job *job)
{
    text_string(out, "JS1:");
    if (job->end - job->start < MINUTE) {
        text_string(out, "Short");
        return;
    }
    struct text json;
    struct text gzip;
    json.length = gzip.length = 0;
    write_json(&json, job);
    write_gzip(&gzip, &json);
    write_base64(out, &gzip);
}
