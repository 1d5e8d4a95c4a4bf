/* A predictor as bytes, and back. One function walks it in both directions, so they cannot differ.
 */
#include "base/util/keyed_hash.h"
#include "model/forecast/predictor.h"

struct packer {
    struct strbuf *out; /* null when unpacking */
    struct span in;
    bool failed;
};

static void carry(struct packer *packer, void *bytes, size_t size)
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

#define CARRY(packer, value) carry(packer, &(value), sizeof(value))

static void *carry_items(struct packer *packer, void *items, size_t *count, size_t size)
{
    CARRY(packer, *count);
    if (!packer->out) {
        packer->failed |= *count > packer->in.length / size;
        *count = packer->failed ? 0 : *count;
        items = xmalloc(*count, size);
    }
    carry(packer, items, *count * size);
    return items;
}

#define CARRY_ARRAY(packer, array) \
    ((array).items = carry_items(packer, (array).items, &(array).count, sizeof(*(array).items)))

static void carry_boost(struct packer *packer, struct boost *boost)
{
    CARRY(packer, boost->base);
    CARRY(packer, boost->depth);
    CARRY_ARRAY(packer, boost->roots);
    CARRY_ARRAY(packer, boost->nodes);
}

/* Most passing circles of a small log are unused, and take a byte each. */
static void carry_circles(struct packer *packer, struct queue *queue)
{
    size_t count = queue->circles.count;
    CARRY(packer, count);
    if (!packer->out) {
        packer->failed |= count < PASSING_CIRCLES || count > packer->in.length;
        queue->circles.count = packer->failed ? 0 : count;
        queue->circles.items = xcalloc(queue->circles.count, sizeof(struct circle));
    }
    for (size_t i = 0; i < queue->circles.count; i++) {
        uint8_t used = queue->circles.items[i].key != 0;
        CARRY(packer, used);
        if (used)
            CARRY(packer, queue->circles.items[i]);
        if (!packer->out && i >= PASSING_CIRCLES)
            numbering_add(&queue->lasting, queue->circles.items[i].key);
    }
}

static void carry_predictor(struct packer *packer, struct predictor *predictor)
{
    struct fitted *const models[] = {&predictor->wait, &predictor->energy};
    CARRY(packer, predictor->facts);
    carry_circles(packer, &predictor->queue);
    CARRY_ARRAY(packer, predictor->queue.floors);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        CARRY(packer, models[i]->facts);
        carry_boost(packer, &models[i]->median);
        carry_boost(packer, &models[i]->bound);
    }
    CARRY_ARRAY(packer, predictor->partitions);
    CARRY_ARRAY(packer, predictor->habits);
}

static uint64_t checksum(struct span key, struct span bytes)
{
    const uint64_t layout[2] = {sizeof(struct predictor) << 16 | SIGHT_COUNT,
                                sizeof(struct circle) << 32 | sizeof(struct floor)};
    return keyed_hash((const uint64_t[]){keyed_hash(layout, key), key.length}, bytes);
}

void predictor_pack(const struct predictor *predictor, struct span key, struct strbuf *out)
{
    struct predictor view = *predictor;
    size_t from = out->length;
    carry_predictor(&(struct packer){.out = out}, &view);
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
    carry_predictor(&packer, predictor);
    return !packer.failed && !packer.in.length;
}
