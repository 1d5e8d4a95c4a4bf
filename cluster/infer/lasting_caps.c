/* A cap on every user that stays the same for weeks is a rule of the site, and when it moves to
 * another such value, or is exceeded from then on, the rule has changed. */
#include "cluster/infer/infer.h"

/* Two users' peaks may agree by chance, but not this many weeks in a row. */
enum { LASTING_WEEKS = 3 };

/* The latest cap that lasted in one partition. */
struct lasting {
    const struct cap *cap; /* of its last week; or null */
    bool differed;         /* an earlier one that lasted had another value */
    bool lifted;           /* users went above it in enough later weeks */
};

static bool is_for_all(const struct cap *cap)
{
    return cap->user == NO_INDEX && !cap->soft;
}

static int by_week(const void *first, const void *second)
{
    const struct cap *a = first, *b = second;
    uint64_t x = key_pair(a->partition, a->week), y = key_pair(b->partition, b->week);
    return (x > y) - (x < y);
}

static void note_lifted(struct lasting *all, const struct occupancy *occupancy)
{
    struct numbering weeks = {0};
    size_t *above = xcalloc(occupancy->cluster->partitions.count, sizeof(*above));
    EACH (peak, occupancy->peaks) {
        const struct cap *cap = all[peak->partition].cap;
        uint32_t unseen = weeks.count;
        if (cap && peak->week > cap->week && peak->most.of[cap->resource] > cap->most &&
            peak->most.jobs > 1 &&
            numbering_add(&weeks, key_pair(peak->partition, peak->week)) == unseen)
            all[peak->partition].lifted = ++above[peak->partition] >= LASTING_WEEKS;
    }
    numbering_release(&weeks);
    free(above);
}

static void add_todays_caps(struct cluster *cluster, const struct lasting *all)
{
    EACH (cap, cluster->caps) {
        const struct lasting *own = &all[cap->partition];
        if (own->lifted ? cap->week > own->cap->week : !own->differed)
            PUSH(cluster->todays_caps, *cap);
    }
    for (size_t i = 0; i < cluster->partitions.count; i++) {
        cluster->caps_changed |= all[i].differed || all[i].lifted;
        if (!all[i].differed || all[i].lifted)
            continue;
        struct cap cap = *all[i].cap;
        for (cap.week = 0; cap.week <= cluster_week(cluster, cluster->data->last); cap.week++)
            PUSH(cluster->todays_caps, cap);
    }
}

void infer_lasting_caps(struct cluster *cluster, const struct occupancy *occupancy)
{
    struct lasting *all = xcalloc(cluster->partitions.count, sizeof(*all));
    ARRAY(struct cap) common = {0}, kept = {0};
    EACH (cap, cluster->caps)
        if (is_for_all(cap))
            PUSH(common, *cap);
    qsort(RESERVE(common, 1), common.count, sizeof(struct cap), by_week);
    for (size_t first = 0, end; first < common.count; first = end) {
        const struct cap *cap = &common.items[first];
        for (end = first + 1; end < common.count && common.items[end].partition == cap->partition &&
                              common.items[end].resource == cap->resource &&
                              common.items[end].most == cap->most;)
            end++;
        if (end - first < LASTING_WEEKS)
            continue;
        struct lasting *own = &all[cap->partition];
        own->differed |=
            own->cap && (own->cap->most != cap->most || own->cap->resource != cap->resource);
        own->cap = &common.items[end - 1];
        for (size_t i = first; i < end; i++)
            PUSH(kept, common.items[i]);
    }
    if (cluster->limits_basis == BASIS_STATED) {
        /* What is left are rules of the past, since today's are stated. */
        cluster->caps.count = 0;
        EACH (cap, kept)
            PUSH(cluster->caps, *cap);
        cluster->caps_changed = kept.count;
    } else {
        note_lifted(all, occupancy);
        add_todays_caps(cluster, all);
    }
    free(common.items);
    free(kept.items);
    free(all);
}
