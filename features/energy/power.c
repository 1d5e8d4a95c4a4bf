#include "features/energy/power.h"

enum { ONE, CORES, CARDS, WATTS, TERMS };
enum { LEAST_READINGS = 30 };

/* The 3 of a profile such as 3g.40gb, or 0. */
static int compute_slices(const char *type)
{
    for (const char *c = type; *c; c++)
        if (*c >= '1' && *c <= '7' && (c == type || !is_digit(c[-1])) && (c[1] | 32) == 'g' &&
            (c[2] == '.' || c[2] == '_') && is_digit(c[3]))
            return *c - '0';
    return 0;
}

bool gpu_type_is_slice(const char *type)
{
    return compute_slices(type) > 0;
}

double gpu_type_cards(const char *type)
{
    /* A card has 7 compute slices; the A30 has only 4. */
    double slices = strstr(type, "a30") || strstr(type, "A30") ? 4 : 7;
    return gpu_type_is_slice(type) ? fmin(compute_slices(type) / slices, 1) : 1;
}

double node_cores_per_cpu(const struct settings *settings, const struct node *node)
{
    double described = node->described ? ratio(node->described->cores, node->cpus) : MISSING;
    return described > 0 ? fmin(described, 1) : 1 / settings->threads_per_core;
}

double node_nominal_w(const struct settings *settings, const struct node *node)
{
    double cards = or_else(node->gpus, 0);
    for (size_t i = 0;
         node->described && i < GPU_KINDS_PER_NODE && node->described->gpu_kinds[i].type; i++) {
        struct gpu_kind kind = node->described->gpu_kinds[i];
        cards -= or_else(kind.count, 0) * (1 - gpu_type_cards(kind.type));
    }
    return node->cpus * node_cores_per_cpu(settings, node) * settings->core_w +
           cards * settings->gpu_w +
           or_else(node->mem_bytes, 0) / BYTES_PER_GB * settings->mem_gb_w;
}

uint64_t node_type_key(const struct node *node)
{
    uint64_t key = node->cluster;
    for (const char *c = node->name; *c; c++)
        key = is_digit(*c) ? key : key_mix(key, *c);
    if (node->inferred)
        return key_mix(key, node->gpus > 0);
    const char *gpu_type = node->described->gpu_kinds[0].type;
    /* Like nodes report slightly different memory. */
    key = key_mix(key ^ span_hash(span_of(gpu_type ? gpu_type : "")),
                  round(log2(node->described->mem_bytes) - 0.2));
    return key_mix(key_mix(key, node->cpus), or_else(node->gpus, 0));
}

void power_sums_add(struct power_sums *sums, struct load load, double watts, double weight)
{
    const double terms[TERMS] = {1, load.cores, load.cards, watts};
    sums->count++;
    for (int i = 0; i < WATTS; i++)
        for (int k = i; k < TERMS; k++)
            sums->of[i][k] += weight * terms[i] * terms[k];
}

void power_sums_merge(struct power_sums *sums, const struct power_sums *more)
{
    sums->count += more->count;
    for (int i = 0; i < TERMS; i++)
        for (int k = 0; k < TERMS; k++)
            sums->of[i][k] += more->of[i][k];
}

static double mean_of(const struct power_sums *sums, int term)
{
    return ratio(sums->of[ONE][term], sums->of[ONE][ONE]);
}

double power_sums_mean_w(const struct power_sums *sums)
{
    return mean_of(sums, WATTS);
}

static double covariance(const struct power_sums *sums, int first, int second)
{
    return sums->of[first][second] / sums->of[ONE][ONE] -
           mean_of(sums, first) * mean_of(sums, second);
}

/* Whether its deviation is a tenth of its mean. */
static bool varies(const struct power_sums *sums, int term)
{
    double mean = mean_of(sums, term);
    return sums->count >= LEAST_READINGS && mean > 1e-6 &&
           covariance(sums, term, term) > 0.01 * mean * mean;
}

struct power_line power_line_fit(const struct power_sums *sums)
{
    struct power_line level = {mean_of(sums, WATTS), 0, 0, false}, line = level;
    bool by_cores = varies(sums, CORES), by_cards = varies(sums, CARDS);
    if (!by_cores && !by_cards)
        return level;
    double cc = covariance(sums, CORES, CORES), gg = covariance(sums, CARDS, CARDS),
           cg = covariance(sums, CORES, CARDS), cw = covariance(sums, CORES, WATTS),
           gw = covariance(sums, CARDS, WATTS), determinant = cc * gg - cg * cg;
    if (by_cores && by_cards && determinant > 1e-3 * cc * gg) {
        line.core_w = (cw * gg - gw * cg) / determinant;
        line.card_w = (gw * cc - cw * cg) / determinant;
    }
    if (!(line.core_w > 0 && line.card_w > 0)) {
        bool cards_tell_more = by_cards && (!by_cores || gw / sqrt(gg) > cw / sqrt(cc));
        line.core_w = cards_tell_more ? 0 : fmax(cw / cc, 0);
        line.card_w = cards_tell_more ? fmax(gw / gg, 0) : 0;
    }
    line.base_w -= line.core_w * mean_of(sums, CORES) + line.card_w * mean_of(sums, CARDS);
    /* A load that never changed is hidden in the base. */
    line.shows_idle = by_cores && (by_cards || mean_of(sums, CARDS) < 1e-6);
    return line.base_w > 0 ? line : level;
}
