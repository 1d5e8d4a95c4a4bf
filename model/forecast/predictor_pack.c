/* Serialises a predictor. The same functions pack and unpack, so the two cannot differ. */
#include "base/util/keyed_hash.h"
#include "model/forecast/predictor.h"

struct packer {
    struct strbuf *out; /* null when unpacking */
    struct span in;
    bool failed;
};

static void transfer(struct packer *packer, void *bytes, size_t size)
{
    if (packer->out && size) {
        strbuf_add(packer->out, bytes, size);
    } else if (size && size <= packer->in.length && !packer->failed) {
        memcpy(bytes, packer->in.at, size);
        packer->in = span_skip(packer->in, size);
    } else {
        packer->failed |= size > 0;
    }
}

#define TRANSFER(packer, value) transfer(packer, &(value), sizeof(value))

static void *transfer_items(struct packer *packer, void *items, size_t *count, size_t size)
{
    TRANSFER(packer, *count);
    if (!packer->out) {
        packer->failed |= *count > packer->in.length / size;
        *count = packer->failed ? 0 : *count;
        items = xmalloc(*count, size);
    }
    transfer(packer, items, *count * size);
    return items;
}

#define TRANSFER_ARRAY(packer, array) \
    ((array).items = transfer_items(packer, (array).items, &(array).count, sizeof(*(array).items)))

static void transfer_boost(struct packer *packer, struct boost *boost)
{
    TRANSFER(packer, boost->base);
    TRANSFER(packer, boost->guess_column);
    TRANSFER(packer, boost->depth);
    TRANSFER_ARRAY(packer, boost->roots);
    TRANSFER_ARRAY(packer, boost->nodes);
}

/* Most evictable slots of a small log are unused, and take a byte each. */
static void transfer_groups(struct packer *packer, struct queue_state *queue)
{
    size_t count = queue->groups.count;
    TRANSFER(packer, count);
    if (!packer->out) {
        packer->failed |= count < EVICTABLE_SLOTS || count > packer->in.length;
        queue->groups.count = packer->failed ? 0 : count;
        queue->groups.items = xcalloc(queue->groups.count, sizeof(struct peer_group));
    }
    for (size_t i = 0; i < queue->groups.count; i++) {
        uint8_t used = queue->groups.items[i].key != 0;
        TRANSFER(packer, used);
        if (used)
            TRANSFER(packer, queue->groups.items[i]);
        if (!packer->out && i >= EVICTABLE_SLOTS)
            numbering_add(&queue->permanent, queue->groups.items[i].key);
    }
}

static void transfer_predictor(struct packer *packer, struct predictor *predictor)
{
    struct forecaster *const models[] = {&predictor->wait, &predictor->energy};
    TRANSFER(packer, predictor->info);
    transfer_groups(packer, &predictor->queue);
    TRANSFER_ARRAY(packer, predictor->queue.contentions);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        TRANSFER(packer, models[i]->info);
        transfer_boost(packer, &models[i]->median);
        transfer_boost(packer, &models[i]->bound);
        transfer_boost(packer, &models[i]->low);
    }
    TRANSFER_ARRAY(packer, predictor->partitions);
    TRANSFER_ARRAY(packer, predictor->users);
    TRANSFER_ARRAY(packer, predictor->accounts);
    TRANSFER_ARRAY(packer, predictor->qos);
}

static uint64_t checksum(struct span key, struct span bytes)
{
    const uint64_t layout[2] = {sizeof(struct predictor) << 16 | FEATURE_COUNT,
                                sizeof(struct peer_group) << 32 | sizeof(struct cpu_contention)};
    return keyed_hash((const uint64_t[]){keyed_hash(layout, key), key.length}, bytes);
}

void predictor_pack(const struct predictor *predictor, struct span key, struct strbuf *out)
{
    struct predictor view = *predictor;
    size_t from = out->length;
    transfer_predictor(&(struct packer){.out = out}, &view);
    uint64_t sum = checksum(key, (struct span){out->data + from, out->length - from});
    strbuf_add(out, (const char *)&sum, sizeof(sum));
}

bool predictor_unpack(struct predictor *predictor, struct span key, struct span bytes)
{
    uint64_t sum;
    *predictor = (struct predictor){0};
    if (bytes.length < sizeof(sum))
        return false;
    struct packer packer = {.in = {bytes.at, bytes.length - sizeof(sum)}};
    memcpy(&sum, span_end(packer.in), sizeof(sum));
    if (sum != checksum(key, packer.in))
        return false;
    transfer_predictor(&packer, predictor);
    return !packer.failed && !packer.in.length;
}
