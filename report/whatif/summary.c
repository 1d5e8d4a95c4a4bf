/* The sentences with which a what-if opens. They are made from the same comparisons as its rows. */
#include "features/energy/cost.h"
#include "features/queue/wait_causes.h"
#include "model/advise/remedy.h"
#include "report/partition_phrase.h"
#include "report/whatif/outcome.h"
#include "report/whatif/whatif.h"

/* A bottleneck is a partition's main one if it has this share of its waiting. */
#define MAIN_SHARE 0.5
/* A smaller change in energy is not worth a mention. */
#define NOTABLE_ENERGY_SHARE 0.01

static void add_clear(const struct wait_outcome *outcome, bool first, struct strbuf *out)
{
    strbuf_addf(out, "%s %s %s ", outcome->effect == EFFECT_BETTER ? "cut" : "raise",
                first ? "the mean wait" : "that", outcome->whose);
    wait_outcome_add_waits(outcome, out);
    wait_outcome_add_change(outcome, out);
}

static void add_energy(const struct whatif *whatif, size_t scenario, struct strbuf *out)
{
    const struct experiment *experiment = &whatif->experiment;
    double kwh = experiment_change_kwh(experiment, scenario),
           share = kwh * JOULES_PER_KWH /
                   experiment->baseline.use[experiment->today.used_partitions].joules,
           money = fabs(kwh) * tariff_of(experiment->data)->money_per_kwh;
    if (!(fabs(share) >= NOTABLE_ENERGY_SHARE))
        return;
    strbuf_addf(out, "; the cluster would use an estimated %s %s (%s", say_kwh(fabs(kwh)).text,
                kwh < 0 ? "less" : "more", say_change(share).text);
    if (known(money))
        strbuf_addf(out, ", %s%s%s", say_money(money).text,
                    *dataset_settings(experiment->data)->currency ? " " : "",
                    dataset_settings(experiment->data)->currency);
    strbuf_addc(out, ')');
}

static void add_sentence(const struct whatif *whatif, size_t scenario, const struct groups *groups,
                         struct strbuf *out)
{
    const struct experiment *experiment = &whatif->experiment;
    const char *name = experiment->scenarios->all.items[scenario].name;
    struct wait_extremes extremes = wait_extremes_of(experiment, scenario, groups);
    struct wait_outcome all = wait_outcome_of(experiment, scenario, &whatif->query->selection);
    bool gain_first = -extremes.gain.change_s > extremes.loss.change_s;
    const struct wait_outcome *first = gain_first ? &extremes.gain : &extremes.loss,
                              *second = gain_first ? &extremes.loss : &extremes.gain;
    if (first->effect == EFFECT_NONE)
        first =
            all.effect == EFFECT_BETTER || all.effect == EFFECT_WORSE ? &all : &extremes.greatest;
    if (first->effect == EFFECT_NONE) {
        strbuf_addf(out, "'%s' would make no noticeable difference to the waits", name);
    } else if (first->effect == EFFECT_UNCLEAR) {
        strbuf_addf(out, "The effect of '%s' is unclear: the mean wait %s goes ", name,
                    first->whose);
        wait_outcome_add_waits(first, out);
        wait_outcome_add_change(first, out);
        strbuf_adds(out, ", but ");
        wait_outcome_add_doubt(first, out);
    } else {
        strbuf_addf(out, "'%s' would ", name);
        add_clear(first, true, out);
        if (second->effect != EFFECT_NONE) {
            strbuf_adds(out, " and ");
            add_clear(second, false, out);
        }
        if (!first->fidelity.no_queue && known(first->fidelity.error))
            strbuf_addf(out, ", by a replay that misses the recorded waiting %s by %s",
                        first->whose, say_share(first->fidelity.error).text);
        if (all.comparison.cannot_run > 0)
            strbuf_addf(out, "; %s could no longer run",
                        say_counted(all.comparison.cannot_run, "job").text);
    }
    add_energy(whatif, scenario, out);
    strbuf_adds(out, ".\n");
}

/* The greatest bottleneck of the partitions that a change is about, if it has most of their
 * waiting. */
static const struct bottleneck *main_bottleneck(const struct whatif *whatif,
                                                const struct change *change, double *share)
{
    const struct bottlenecks *set = wait_causes_bottlenecks(wait_causes_of(whatif->query->data));
    double *seconds = waiting_by_bottleneck(&whatif->query->selection), all_s = 0, most_s = 0;
    const struct bottleneck *most = NULL;
    for (size_t i = 0; i < set->all.count; i++) {
        const struct bottleneck *bottleneck = &set->all.items[i];
        if (change->kind->flags & CHANGE_OF_PARTITION &&
            !change_covers(set->cluster, change,
                           &set->cluster->partitions.items[bottleneck->partition]))
            continue;
        all_s += seconds[i];
        if (seconds[i] > most_s) {
            most_s = seconds[i];
            most = bottleneck;
        }
    }
    free(seconds);
    *share = ratio(most_s, all_s);
    return *share >= MAIN_SHARE ? most : NULL;
}

static const char *partition_of_bottleneck(const struct whatif *whatif,
                                           const struct bottleneck *bottleneck)
{
    return dataset_name(
        whatif->query->data,
        cluster_of(whatif->query->data)->partitions.items[bottleneck->partition].name);
}

static bool seeks_shorter_waits(const struct change *change)
{
    return (change_is(change, "nodes,cpus,gpus") && change->relative && change->number > 0) ||
           change_is(change, "take,share,merge") || change->kind->value == VALUE_LIMIT;
}

/* For a change that should shorten waits and does little: the one that would help instead. */
static void add_miss(const struct whatif *whatif, size_t index, const struct groups *partitions,
                     struct strbuf *out)
{
    const double little = 0.25;
    const struct experiment *experiment = &whatif->experiment;
    const struct scenario *scenario = &experiment->scenarios->all.items[index];
    const struct change *change = scenario->changes.items;
    while (change && change < scenario->changes.items + scenario->changes.count &&
           !seeks_shorter_waits(change))
        change++;
    if (!change || change == scenario->changes.items + scenario->changes.count ||
        experiment->scenarios->proposal)
        return;
    double share;
    const struct bottleneck *bottleneck = main_bottleneck(whatif, change, &share);
    const char *partition = bottleneck ? partition_of_bottleneck(whatif, bottleneck) : NULL;
    bool moved = !bottleneck;
    EACH_GROUP (group, partitions) {
        if (moved || strcmp(group->labels[0], partition) != 0)
            continue;
        struct comparison comparison = experiment_compare(experiment, index, &group->selection);
        moved = fabs(comparison_change(&comparison)) >= little;
    }
    struct strbuf cure = {0};
    if (!moved && !scenario_relieves(experiment, scenario, bottleneck)) {
        strbuf_addf(out, "It misses the bottleneck: %s of the waiting in %s was for %s.%s%s",
                    say_share(share).text, PARTITION_PHRASE(partition), bottleneck->subject,
                    *bottleneck->detail ? " " : "", bottleneck->detail);
        remedy_for(&experiment->today, bottleneck, &cure);
        if (cure.length)
            strbuf_addf(out, " Try --change %s.", cure.data);
        strbuf_addc(out, '\n');
    }
    strbuf_release(&cure);
}

/* Why powering nodes down makes the waits longer, in the partition where it does so most. */
static void add_power_down(const struct whatif *whatif, size_t scenario,
                           const struct groups *partitions, struct strbuf *out)
{
    const struct experiment *experiment = &whatif->experiment;
    const struct resource_use *before = experiment->baseline.use,
                              *after = experiment_scenario(experiment, scenario)->use;
    struct wait_outcome worst = {0};
    const struct group *where = NULL;
    if (!(after[experiment->today.used_partitions].boot_wait_s >
          before[experiment->today.used_partitions].boot_wait_s))
        return;
    EACH_GROUP (group, partitions) {
        struct wait_outcome outcome = wait_outcome_of(experiment, scenario, &group->selection);
        if (outcome.effect == EFFECT_WORSE && outcome.change_s > worst.change_s) {
            worst = outcome;
            where = group;
        }
    }
    if (!where)
        return;
    double boot_s = 0, jobs = 0;
    EACH (partition, experiment->today.partitions)
        if (partition->name == where->partition)
            boot_s +=
                after[partition->original].boot_wait_s - before[partition->original].boot_wait_s;
    EACH (job, experiment->workload.jobs)
        jobs += experiment->data->jobs[job->recorded].partition == where->partition &&
                time_within(job->ready, experiment->workload.period.from,
                            experiment->workload.period.to);
    double each_s = or_else(ratio(boot_s, jobs), 0),
           other_s = worst.change_s / worst.comparison.jobs - each_s;
    strbuf_addf(out,
                "A job waits for a node that is off to boot, which in %s adds %s to the mean wait.",
                PARTITION_PHRASE(where->labels[0]), say_seconds(each_s).text);
    const struct bottleneck *scarce = NULL;
    EACH (bottleneck, wait_causes_bottlenecks(wait_causes_of(experiment->data))->all)
        if (bottleneck->scarce &&
            !strcmp(partition_of_bottleneck(whatif, bottleneck), where->labels[0]))
            scarce = bottleneck;
    if (other_s > each_s)
        strbuf_addf(out, " The other %s is because each such delay holds up the jobs behind it%s.",
                    say_seconds(other_s).text,
                    scarce ? ", and because Slurm fills the nodes that are on before it wakes "
                             "others, so small jobs land on nodes that only larger ones need"
                           : "");
    strbuf_addc(out, '\n');
}

/* The scenario of a sweep that does most to the waits, clearly if any does. */
static size_t most_telling(const struct whatif *whatif, const struct groups *groups)
{
    size_t best = 0;
    double best_s = -INFINITY;
    for (size_t i = 0; i < whatif->experiment.scenarios->all.count; i++) {
        struct wait_extremes extremes = wait_extremes_of(&whatif->experiment, i, groups);
        double clear_s = greater(-extremes.gain.change_s, extremes.loss.change_s);
        double weight_s = clear_s > 0 ? clear_s : -1 / (1 + fabs(extremes.greatest.change_s));
        if (weight_s > best_s) {
            best = i;
            best_s = weight_s;
        }
    }
    return best;
}

void whatif_summary(const struct whatif *whatif, const struct keys *keys, struct strbuf *out)
{
    const struct scenarios *scenarios = whatif->experiment.scenarios;
    struct groups groups, partitions;
    groups_init(&groups, &whatif->query->selection, keys);
    groups_init(&partitions, &whatif->query->selection, &(struct keys){{KEY_PARTITION}, 1});
    /* A sweep shows one row for each value. */
    if (scenarios->swept_key && groups.all.count > 1) {
        size_t kept = 0;
        EACH_GROUP (group, &partitions)
            if (scenarios->swept_partition && !strcmp(group->labels[0], scenarios->swept_partition))
                groups.all.items[kept++] = *group;
        groups.all.count = kept;
        if (!kept) {
            groups_release(&groups);
            groups_init(&groups, &whatif->query->selection, &(struct keys){.count = 0});
        }
    }
    size_t first = scenarios->swept_key ? most_telling(whatif, &groups) : 0;
    for (size_t i = first; i < (scenarios->swept_key ? first + 1 : scenarios->all.count); i++) {
        add_sentence(whatif, i, &groups, out);
        add_miss(whatif, i, &partitions, out);
        add_power_down(whatif, i, &partitions, out);
    }
    groups_release(&groups);
    groups_release(&partitions);
}
