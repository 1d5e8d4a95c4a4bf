/* Figures that are far above those of every earlier week: waits, and one user's waste. */
#include "features/hours.h"
#include "model/energy/energy.h"
#include "report/digest/checks.h"
#include "report/letters/underuse_rule.h"

/* Fewer people's waits say more about their own jobs than about the partition. */
enum { FEWEST_USERS = 3, FEWEST_USER_DAYS = 8 };
#define WAIT_PERCENTILE 0.75
/* Shorter waits are not worth a mail, however they have grown. */
#define LEAST_WAIT_S (15 * MINUTE_S)
/* Nor is waste that is a smaller part of all that jobs held or used in the week. */
#define LEAST_WASTE_SHARE 0.02

/* How long it had waited by the end of the window; missing unless it started or waited in it. */
static double wait_within(const struct selection *window, const struct job *job)
{
    struct interval waiting = job_waiting_within(window->data, job, -INFINITY, window->to);
    if (waiting.to > window->from)
        return waiting.to - waiting.from;
    return job_ran(job) && selection_holds(window, job_booked_start(job)) ? job->wait_s : MISSING;
}

/* One user's jobs of one day count once, by their geometric mean, so that no array decides it. */
static double typical_wait_s(const struct selection *window, double *users)
{
    struct numbering user_days = {0}, waiting_users = {0};
    ARRAY(struct total) logs = {0};
    EACH_JOB (job, window) {
        double wait_s = wait_within(window, job);
        if (!known(wait_s))
            continue;
        double day = floor((greater(job_ready(job), window->from) - window->from) / DAY_S);
        uint32_t number = numbering_add(
            &user_days, key_pair(job->user ? job->user : (uint32_t)job_index(window->data, job),
                                 (uint32_t)day));
        if (number >= logs.count)
            PUSH(logs, (struct total){0});
        total_add(&logs.items[number], log1p(wait_s));
        if (wait_s >= LEAST_WAIT_S)
            numbering_add(&waiting_users, job->user ? job->user : number);
    }
    double *waits = xmalloc(logs.count, sizeof(*waits));
    for (size_t i = 0; i < logs.count; i++)
        waits[i] = expm1(total_mean(logs.items[i]));
    double typical = logs.count >= FEWEST_USER_DAYS
                         ? percentile_of(waits, logs.count, WAIT_PERCENTILE)
                         : MISSING;
    *users = waiting_users.count;
    free(waits);
    free(logs.items);
    numbering_release(&user_days);
    numbering_release(&waiting_users);
    return typical;
}

static const struct group *same_group(const struct groups *groups, const struct group *wanted)
{
    EACH_GROUP (group, groups)
        if (!strcmp(group->labels[0], wanted->labels[0]) &&
            !strcmp(group->labels[1], wanted->labels[1]))
            return group;
    return NULL;
}

static void check_partition(struct digest *digest, const struct groups *weeks,
                            const struct group *partition)
{
    double weekly[DIGEST_WEEKS] = {0}, users[DIGEST_WEEKS] = {0}, usual;
    const char *name = partition->labels[1];
    for (size_t week = 0; week < digest->week_count; week++) {
        const struct group *then = same_group(&weeks[week], partition);
        weekly[week] = then ? typical_wait_s(&then->selection, &users[week]) : MISSING;
    }
    if (!stands_out(digest, weekly, &usual) || weekly[0] < LEAST_WAIT_S || users[0] < FEWEST_USERS)
        return;
    bool names_cluster = cluster_of(digest->data)->record.clusters.count > 1;
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_WAITS, dataset_name(digest->data, partition->partition),
             arena_format(&digest->texts,
                          "Waits%s%s%s%s have jumped: one submission in four waited over %s, "
                          "against %s in a usual week.",
                          *name ? " in partition " : "", *name ? short_name(digest, name) : "",
                          names_cluster ? " of " : "",
                          names_cluster ? short_name(digest, partition->labels[0]) : "",
                          say_seconds(weekly[0]).text, say_seconds(usual).text),
             "See which nodes or limit the jobs waited for, and whether nodes were down.",
             evidence(digest, "bottlenecks --since 7d", *name ? "partition" : NULL, name),
             weekly[0] * users[0]});
}

void check_waits(struct digest *digest)
{
    struct groups weeks[DIGEST_WEEKS];
    if (!dataset_has(digest->data, HAS(WAIT)) || digest->week_count <= FEWEST_EARLIER_WEEKS)
        return;
    digest->checked[CHANGE_WAITS] = true;
    for (size_t week = 0; week < digest->week_count; week++)
        groups_init(&weeks[week], &digest->weeks[week].selection,
                    &(struct keys){{KEY_CLUSTER, KEY_PARTITION}, 2});
    EACH_GROUP (group, &weeks[0])
        check_partition(digest, weeks, group);
    for (size_t week = 0; week < digest->week_count; week++)
        groups_release(&weeks[week]);
}

struct waste_sums {
    double all, largest; /* the waste, and that of the user's worst job */
    double estimated, nominal;
};

struct top_waster {
    name_id user;
    struct waste_sums sums;
    double share; /* of all that jobs held or used */
};

/* What a job that ended held, and what of it was waste: hours by the rule, or with none, kWh. */
static double job_waste(const struct underuse_rule *rule, const struct job_energy *energy,
                        const struct job *job, double *held)
{
    if (!rule) {
        *held = or_else(energy->joules, 0) / JOULES_PER_KWH;
        return energy_is_wasted(energy) ? *held : 0;
    }
    struct job_use use = underuse_judge(rule, job);
    *held = or_else(use.hours, 0);
    return use.verdict == USE_LOW ? (1 - use.share) * use.hours : 0;
}

/* Users are ranked without their worst job, as one long job that fails is no habit. */
static struct top_waster top_waster_of(const struct selection *week,
                                       const struct underuse_rule *rule)
{
    const struct dataset *data = week->data;
    const struct job_energy *energies = energy_of(data);
    struct waste_sums *sums = xcalloc(names_limit(&data->names), sizeof(*sums));
    struct top_waster top = {0};
    double whole = 0, held;
    EACH_JOB (job, week) {
        const struct job_energy *energy = &energies[job_index(data, job)];
        struct waste_sums *own = &sums[job->user];
        if (!job_ran(job) || !job_ended_within(week, job))
            continue;
        double waste = job_waste(rule, energy, job, &held);
        whole += held;
        own->all += waste;
        own->largest = greater(own->largest, waste);
        own->estimated += energy->source == ENERGY_ESTIMATED ? waste : 0;
        own->nominal += energy_is_nominal(energy) ? waste : 0;
        if (job->user && own->all - own->largest > top.sums.all - top.sums.largest)
            top = (struct top_waster){job->user, *own, 0};
    }
    top.share = ratio(top.sums.all, whole);
    free(sums);
    return top;
}

static void check_top_waster(struct digest *digest, const struct underuse_rule *rule)
{
    const struct dataset *data = digest->data;
    struct top_waster top = top_waster_of(&digest->weeks[0].selection, rule);
    double weekly[DIGEST_WEEKS] = {top.sums.all - top.sums.largest}, usual;
    const char *user = dataset_name(data, top.user);
    for (size_t week = 1; week < digest->week_count; week++) {
        struct top_waster then = top_waster_of(&digest->weeks[week].selection, rule);
        weekly[week] = known(then.share) ? then.sums.all - then.sums.largest : MISSING;
    }
    if (!stands_out(digest, weekly, &usual) || !(top.share >= LEAST_WASTE_SHARE))
        return;
    PUSH(digest->changes,
         (struct week_change){
             CHANGE_WASTE, user,
             rule ? arena_format(&digest->texts,
                                 "%s left %s %s unused, %s of all that were held, and far more "
                                 "than anyone does in a usual week.",
                                 short_name(digest, user), say_number(top.sums.all).text,
                                 topics[rule->topic].unit, say_share(top.share).text)
                  : arena_format(&digest->texts,
                                 "%s's failed jobs wasted %s, %s of the energy of all jobs, and "
                                 "far more than anyone's do in a usual week.",
                                 short_name(digest, user),
                                 say_energy_and_cost(
                                     data, (struct energy_figure){top.sums.all, top.sums.estimated,
                                                                  top.sums.nominal})
                                     .text,
                                 say_share(top.share).text),
             rule ? "Write to them; `qwatt letters` makes a draft."
                  : "See how the jobs failed, and offer help.",
             evidence(digest, rule ? "underuse --since 7d" : "waste --since 7d", "user", user),
             top.share});
}

void check_waste(struct digest *digest)
{
    if (!dataset_has(digest->data, HAS(USER) | HAS(STATE)) ||
        digest->week_count <= FEWEST_EARLIER_WEEKS)
        return;
    digest->checked[CHANGE_WASTE] = true;
    check_top_waster(digest, NULL);
    for (enum topic topic = TOPIC_GPU; topic <= TOPIC_CPU; topic++) {
        struct underuse_rule rule;
        underuse_init(&rule, &digest->weeks[0], topic);
        check_top_waster(digest, &rule);
        underuse_release(&rule);
    }
}
