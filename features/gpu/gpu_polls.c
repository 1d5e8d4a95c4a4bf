#include "features/gpu/gpu_polls.h"

#include "cluster/events.h"

/* No two polls further apart than this are taken to be of one unbroken series. */
#define LONGEST_STEP_S (2 * HOUR_S)

static int by_time(const void *first, const void *second)
{
    const struct gpu_sample *a = ((const struct poll *)first)->sample,
                            *b = ((const struct poll *)second)->sample;
    const double left[] = {a->time, a->index, a->util, a->mem_used_bytes, a->mem_total_bytes},
                 right[] = {b->time, b->index, b->util, b->mem_used_bytes, b->mem_total_bytes};
    for (size_t i = 0; i < COUNT_OF(left); i++) {
        /* Of repeats the first is kept, so a known value comes before a missing one. */
        double x = or_else(left[i], INFINITY), y = or_else(right[i], INFINITY);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

/* Sorts, drops repeats, numbers the cards and finds how long each sample stands for. */
static void sort_polls(poll_list *polls)
{
    struct numbering cards = {0};
    struct poll *latest[MOST_CARDS] = {0};
    size_t kept = 0;
    qsort(polls->items, polls->count, sizeof(struct poll), by_time);
    for (size_t i = 0; i < polls->count; i++) {
        struct poll poll = polls->items[i];
        uint32_t card = numbering_add(&cards, key_mix(0, poll.sample->index));
        if (card >= MOST_CARDS || (latest[card] && latest[card]->time == poll.time))
            continue;
        poll.card = (uint8_t)card;
        if (latest[card] && poll.time - latest[card]->time <= LONGEST_STEP_S) {
            poll.stands_for_s = (float)(poll.time - latest[card]->time);
            latest[card]->stands_for_s =
                (float)lesser(latest[card]->stands_for_s, poll.stands_for_s);
        }
        latest[card] = &polls->items[kept];
        polls->items[kept++] = poll;
    }
    polls->count = kept;
    numbering_release(&cards);
}

static void count_holders(const struct dataset *data, const struct node *node, poll_list *polls)
{
    job_events events = {0};
    int holders = 0;
    job_events_of(data, node->jobs, &events);
    for (size_t i = 0, next = 0; i < polls->count; i++) {
        for (; next < events.count && events.items[next].time <= polls->items[i].time; next++)
            holders += data->jobs[events.items[next].job].gpus > 0 ? events.items[next].sign : 0;
        polls->items[i].holders = (uint8_t)(holders < 2 ? holders : 2);
    }
    free(events.items);
}

/* Hosts are compared without their domain and case. */
static name_id host_key(struct names *hosts, const char *name)
{
    struct strbuf plain = {0};
    bool address = is_digit(*name);
    for (; *name && (address || *name != '.'); name++)
        strbuf_addc(&plain, (char)(is_letter(*name) ? *name | 32 : *name));
    name_id id = names_add(hosts, span_of(strbuf_text(&plain)));
    strbuf_release(&plain);
    return id;
}

static void assign_samples(const struct dataset *data, struct gpu_polls *polls)
{
    struct names hosts = {0};
    size_t count = polls->node_count;
    uint32_t *node_of_host = xcalloc(count + 1, sizeof(*node_of_host)), node = NO_INDEX;
    const char *last_host = NULL;
    for (uint32_t i = 0; i < count; i++) {
        size_t limit = names_limit(&hosts);
        name_id host = host_key(&hosts, polls->cluster->nodes.items[i].name);
        node_of_host[host] = host == limit ? i : NO_INDEX;
    }
    size_t limit = names_limit(&hosts);
    EACH (sample, data->site.gpu_samples) {
        if (sample->node != last_host) {
            name_id host = host_key(&hosts, last_host = sample->node);
            node = host && host < limit ? node_of_host[host] : NO_INDEX;
            if (node == NO_INDEX)
                names_add(&polls->unknown_hosts, span_of(*last_host ? last_host : "(no name)"));
        }
        if (node != NO_INDEX && known(sample->time))
            PUSH(polls->by_node[node], (struct poll){sample->time, sample, NAN, 0, 0});
    }
    free(names_sort(&polls->unknown_hosts));
    free(node_of_host);
    names_release(&hosts);
}

static void *join(const struct dataset *data, const void *unused)
{
    (void)unused;
    struct gpu_polls *polls = xcalloc(1, sizeof(*polls));
    polls->cluster = cluster_of(data);
    polls->node_count = polls->cluster->nodes.count;
    polls->by_node = xcalloc(polls->node_count, sizeof(*polls->by_node));
    assign_samples(data, polls);
#pragma omp parallel for num_threads(data->context->threads) schedule(dynamic)
    for (size_t i = 0; i < polls->node_count; i++) {
        if (!polls->by_node[i].count)
            continue;
        sort_polls(&polls->by_node[i]);
        count_holders(data, &polls->cluster->nodes.items[i], &polls->by_node[i]);
    }
    return polls;
}

static void free_polls(void *result)
{
    struct gpu_polls *polls = result;
    for (size_t i = 0; i < polls->node_count; i++)
        free(polls->by_node[i].items);
    free(polls->by_node);
    names_release(&polls->unknown_hosts);
    free(polls);
}

const struct gpu_polls *gpu_polls_of(const struct dataset *data)
{
    static const struct derivation derivation = {join, free_polls};
    return dataset_derived(data, &derivation, 0, NULL);
}

static size_t first_from(const poll_list *polls, double time)
{
    size_t low = 0, high = polls->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (polls->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* One card, over a job's run. */
struct card {
    struct total util;
    double seconds, peak_bytes, size_bytes;
};

struct job_cards {
    struct card cards[MOST_CARDS];
    size_t count; /* of cards with a reading */
    bool shared;  /* some samples were passed over, as they may be of another job */
    bool polled;
};

/* Busiest first, and those with no reading last. */
static int by_utilisation(const void *first, const void *second)
{
    const struct card *a = first, *b = second;
    double x = or_else(total_mean(a->util), -1), y = or_else(total_mean(b->util), -1);
    if (x == y) {
        x = or_else(a->peak_bytes, -1);
        y = or_else(b->peak_bytes, -1);
    }
    return (x < y) - (x > y);
}

/* Samples taken beside other GPU jobs count only if all are zero, for then whose they are does not
 * matter. */
static void read_cards(const poll_list *polls, const struct job *job, struct job_cards *seen)
{
    size_t from = first_from(polls, job->start), to = first_from(polls, job->stop);
    *seen = (struct job_cards){.polled = to > from};
    for (size_t i = 0; i < MOST_CARDS; i++)
        seen->cards[i].peak_bytes = seen->cards[i].size_bytes = MISSING;
    for (size_t i = from; i < to && !seen->shared; i++)
        seen->shared = polls->items[i].holders > 1 && polls->items[i].sample->util > 0;
    for (size_t i = from; i < to; i++) {
        const struct poll *poll = &polls->items[i];
        struct card *card = &seen->cards[poll->card];
        if (!known(poll->sample->util) || (poll->holders > 1 && seen->shared))
            continue;
        seen->count += !card->util.count;
        total_add(&card->util, sample_util(poll->sample));
        card->seconds += or_else(poll->stands_for_s, 0);
        card->size_bytes = greater(card->size_bytes, poll->sample->mem_total_bytes);
        if (poll->holders == 1)
            card->peak_bytes = greater(card->peak_bytes, poll->sample->mem_used_bytes);
    }
    if (seen->count)
        qsort(seen->cards, MOST_CARDS, sizeof(struct card), by_utilisation);
}

/* A job that was alone on its node's GPUs is taken to have had the busiest cards, provided that
 * every card was polled and that the others did nothing. */
static enum gpu_gap check_cards(const struct dataset *data, const struct job *job,
                                const struct node *node, const struct job_cards *seen, double held)
{
    double needed_s = dataset_settings(data)->gpu_polled_share * (job->stop - job->start);
    if (!seen->count || !(seen->cards[0].seconds >= needed_s))
        return seen->shared ? GAP_WHICH_CARD : GAP_FEW_POLLS;
    if (held != floor(held) || (double)seen->count < greater(held, node->gpus) ||
        ((double)seen->count > held && total_mean(seen->cards[(size_t)held].util) >= 0.01))
        return GAP_WHICH_CARD;
    return GAP_NONE;
}

struct gpu_use gpu_polls_measure(const struct dataset *data, const struct gpu_polls *polls,
                                 const struct job *job)
{
    struct index_list nodes = cluster_job_nodes(polls->cluster, job_index(data, job));
    struct gpu_use sum = {.source = GPU_POLLS}, none = gpu_use_blank(GPU_UNMEASURED);
    struct job_cards seen;
    double held = ratio(job->gpus, (double)nodes.count);
    bool polled = false;
    for (size_t i = 0; i < nodes.count && job_is_placed(job); i++) {
        read_cards(&polls->by_node[nodes.items[i]], job, &seen);
        enum gpu_gap gap =
            check_cards(data, job, &polls->cluster->nodes.items[nodes.items[i]], &seen, held);
        polled |= seen.polled;
        none.gap = gap > none.gap ? gap : none.gap;
        for (size_t k = 0; !gap && k < (size_t)held; k++) {
            const struct card *card = &seen.cards[k];
            sum.util += total_mean(card->util) / job->gpus;
            sum.idle_cards += card->util.sum == 0;
            sum.mem_used_bytes += card->peak_bytes;
            sum.mem_total_bytes += card->size_bytes;
            sum.card_peak_bytes = greater(sum.card_peak_bytes, card->peak_bytes);
        }
    }
    return !polled ? gpu_use_blank(GPU_UNMEASURED) : none.gap ? none : sum;
}

struct poll_rounds gpu_polls_rounds(const struct gpu_polls *polls, size_t node, double from,
                                    double to)
{
    const poll_list *list = &polls->by_node[node];
    struct poll_rounds rounds = {0};
    for (size_t i = first_from(list, from); i < list->count && !(list->items[i].time >= to);) {
        uint64_t seen = 0;
        double most = MISSING;
        bool held = list->items[i].holders > 0;
        for (; i < list->count && !(seen >> list->items[i].card & 1); i++) {
            seen |= UINT64_C(1) << list->items[i].card;
            most = greater(most, list->items[i].sample->util);
        }
        rounds.all += known(most);
        rounds.idle += most == 0;
        rounds.held += held && known(most);
        rounds.held_idle += held && most == 0;
    }
    return rounds;
}
