#include "report/prediction.h"

#include "base/text/text.h"
#include "model/forecast/predictor.h"
#include "report/sbatch.h"

enum { FEWEST_JOBS = 20, DISUSED_DAYS = 90 };

struct question {
    const struct predictor *predictor;
    const struct submission *submission;
    const struct zone *zone;
    double at;
    struct table *table;
};

static const struct {
    const char *label;
    enum unit unit;
} measure_infos[MEASURE_COUNT] = {{"CPUs", UNIT_COUNT},         {"nodes", UNIT_COUNT},
                                  {"GPUs", UNIT_COUNT},         {"time", UNIT_SECONDS},
                                  {"CPUs a node", UNIT_NUMBER}, {"GPUs a node", UNIT_NUMBER},
                                  {"memory a node", UNIT_BYTES}};

static uint64_t key_or(const char *name, uint64_t fallback)
{
    return name ? name_key(name) : fallback;
}

static double if_logged(const struct predictor *predictor, uint64_t field, double value)
{
    return predictor->facts.fields & field ? value : MISSING;
}

static const struct habit *habit_of(const struct predictor *predictor, const char *user)
{
    for (size_t i = 0; user && i < predictor->habits.count; i++)
        if (predictor->habits.items[i].user == name_key(user))
            return &predictor->habits.items[i];
    return NULL;
}

/* The job as it would be in a partition, with that one's defaults. */
static struct ask ask_in(const struct question *question, const struct partition_facts *partition)
{
    const struct predictor *predictor = question->predictor;
    const struct submission *job = question->submission;
    const struct habit *habit = habit_of(predictor, job->user);
    const double *allowed = partition->allowed, *seen = partition->seen;
    uint64_t fields = predictor->facts.fields;
    struct resources asked = submission_resources(
        job, (struct resources){or_else(allowed[MEASURE_NODE_CPUS], seen[MEASURE_NODE_CPUS]), 1,
                                or_else(allowed[MEASURE_NODE_GPUS], seen[MEASURE_NODE_GPUS]),
                                or_else(allowed[MEASURE_NODE_MEM], seen[MEASURE_NODE_MEM])});
    double longest_s = lesser(or_else(allowed[MEASURE_TIME], seen[MEASURE_TIME]), 365 * DAY_S);
    return (struct ask){
        .cluster = partition->cluster_key,
        .partition = partition->key,
        .user = fields & HAS(USER) ? key_or(job->user, 1) : 0,
        .account = fields & HAS(ACCOUNT) ? key_or(job->account, habit ? habit->account : 1) : 0,
        .qos = fields & HAS(QOS) ? key_or(job->qos, partition->usual_qos) : 0,
        .name = key_or(job->name, 1),
        .time = predictor->facts.moment,
        .cpus = asked.cpus,
        .nodes = asked.nodes,
        .gpus = asked.gpus,
        .mem_bytes = or_else(asked.mem_bytes, asked.cpus * partition->mem_per_cpu),
        .timelimit_s =
            isinf(job->timelimit_s) ? longest_s : or_else(job->timelimit_s, partition->timelimit_s),
        .priority = MISSING,
        .array_index = MISSING,
        .tasks = 1,
    };
}

/* As the log would have recorded it, so that it falls in the circles of its like. */
static struct ask as_logged(const struct predictor *predictor, struct ask ask)
{
    ask.gpus = if_logged(predictor, HAS(GPUS), ask.gpus);
    ask.mem_bytes = if_logged(predictor, HAS(MEM), ask.mem_bytes);
    ask.timelimit_s = if_logged(predictor, HAS(TIMELIMIT), ask.timelimit_s);
    return ask;
}

/* The first measure in which the job goes beyond `limits`, or MEASURE_COUNT. */
static int excess(const struct ask *ask, const double *limits)
{
    double measures[MEASURE_COUNT];
    int at = 0;
    ask_measures(ask, measures);
    while (at < MEASURE_COUNT && !(measures[at] > limits[at] * (1 + 1e-9)))
        at++;
    return at;
}

static bool lacks_gpu_type(const struct question *question, const struct partition_facts *partition)
{
    struct span type = question->submission->gpu_type;
    return type.length && *partition->gpu_types && !list_has(partition->gpu_types, ',', type);
}

static bool could_run(const struct question *question, const struct partition_facts *partition)
{
    struct ask ask = ask_in(question, partition);
    double limits[MEASURE_COUNT];
    for (int i = 0; i < MEASURE_COUNT; i++)
        limits[i] = or_else(partition->allowed[i], partition->seen[i]);
    bool suits =
        ask.gpus > 0 ? partition->gpu_jobs > 0 : partition->gpu_jobs < 0.9 * partition->jobs;
    return suits && excess(&ask, limits) == MEASURE_COUNT && !lacks_gpu_type(question, partition) &&
           partition->jobs >= FEWEST_JOBS && !strchr(partition->name, ',') &&
           partition->last_start > ask.time - DISUSED_DAYS * DAY_S;
}

/* The groups of sights that moved the forecast most, each named by its weightiest. */
static void say_weights(const struct forecast *forecast, const float *sights, unsigned hidden,
                        const struct zone *zone, struct strbuf *out)
{
    enum { MOST_NAMED = 3 };
    const double least = log(1.2);
    const struct feature *features[SIGHT_COUNT];
    double sums[SIGHT_COUNT] = {0};
    for (int sight = 1; sight < SIGHT_COUNT; sight++)
        features[sight] = feature_of_sight(sight);
    for (int sight = 1; sight < SIGHT_COUNT; sight++) {
        int head = sight;
        for (int other = 1; other < SIGHT_COUNT; other++)
            if (!strcmp(features[other]->group, features[sight]->group) &&
                fabs(forecast->parts[other]) >= fabs(forecast->parts[head]))
                head = other;
        /* That it is a single job, and not held, is the same for every forecast. */
        if ((sight < SIGHT_HELD || sight > SIGHT_BURST_AGE) && !(hidden & sight_blind_spot(sight)))
            sums[head] += forecast->parts[sight];
    }
    for (int named = 0; named < MOST_NAMED; named++) {
        int top = 1;
        for (int sight = 2; sight < SIGHT_COUNT; sight++)
            top = fabs(sums[sight]) > fabs(sums[top]) ? sight : top;
        if (fabs(sums[top]) < least)
            break;
        strbuf_join(out, "; ", features[top]->label);
        if (!feature_is_code(features[top]))
            strbuf_addf(out, ": %s",
                        known(sights[top]) ? feature_say(features[top], sights[top], zone).text
                                           : "none");
        strbuf_addf(out, " (%s%.1f)", sums[top] > 0 ? "×" : "÷", exp(fabs(sums[top])));
        sums[top] = 0;
    }
}

static void note_excess(const struct question *question, const struct partition_facts *partition,
                        const struct ask *ask, const double *limits)
{
    double measures[MEASURE_COUNT];
    int at = excess(ask, limits);
    ask_measures(ask, measures);
    table_note(question->table,
               limits == partition->allowed
                   ? "The job cannot run in %s, so it has no forecast there: it asks for more %s "
                     "(%s) than there is or may be (%s)."
                   : "The job is unlike any seen in %s: it asks for more %s (%s) than any that ran "
                     "there (%s). It may wait far longer, or be refused.",
               *partition->name ? partition->name : "the cluster", measure_infos[at].label,
               say_value(measure_infos[at].unit, measures[at], question->zone).text,
               say_value(measure_infos[at].unit, limits[at], question->zone).text);
}

static bool judge_familiar(const struct question *question, const struct partition_facts *partition,
                           const struct ask *ask, bool asked)
{
    const char *name = *partition->name ? partition->name : "the cluster";
    bool within = excess(ask, partition->seen) == MEASURE_COUNT;
    bool typed = !lacks_gpu_type(question, partition);
    bool used =
        partition->jobs >= FEWEST_JOBS && partition->last_start > ask->time - DISUSED_DAYS * DAY_S;
    if (asked && !within)
        note_excess(question, partition, ask, partition->seen);
    else if (asked && !typed)
        table_note(question->table, "The job is unlike any seen in %s, where GPUs have been %s.",
                   name, partition->gpu_types);
    else if (asked && !used)
        table_note(question->table,
                   "Little is known of %s (%s, the last on %s), so the forecast borrows from the "
                   "other partitions.",
                   name, say_counted(partition->jobs, "job").text,
                   say_date(question->zone, partition->last_start).text);
    return within && typed && used;
}

/* Fills in the sights, and returns the blind spots among them. */
static unsigned observe(const struct question *question, struct ask ask, float *sights)
{
    const struct queue *queue = &question->predictor->queue;
    bool nobody = !question->submission->user && question->predictor->facts.fields & HAS(USER);
    unsigned hidden = nobody ? BLIND_USER | BLIND_TWINS : 0;
    hidden |= queue_circle(queue, &ask, CIRCLE_TWIN) ? 0 : BLIND_TWINS;
    hidden |= queue_circle(queue, &ask, CIRCLE_SIZE) ? 0 : BLIND_SIZE;
    float later[SIGHT_COUNT];
    queue_observe(queue, &ask, question->zone, sights);
    for (int sight = 0; sight < SIGHT_COUNT; sight++)
        sights[sight] = hidden & sight_blind_spot(sight) ? NAN : sights[sight];
    /* Past the log's end, only the calendar moves on. */
    ask.time = question->at;
    queue_observe(queue, &ask, question->zone, later);
    sights[SIGHT_HOUR] = later[SIGHT_HOUR];
    sights[SIGHT_WEEKDAY] = later[SIGHT_WEEKDAY];
    return hidden;
}

static void add_row(const struct question *question, const struct partition_facts *partition,
                    bool asked)
{
    const struct predictor *predictor = question->predictor;
    struct table *table = question->table;
    struct ask ask = ask_in(question, partition);
    float sights[SIGHT_COUNT];
    table_textf(table, "%s", partition->name);
    if (excess(&ask, partition->allowed) < MEASURE_COUNT) {
        note_excess(question, partition, &ask, partition->allowed);
        TABLE_NUMBERS(table, asked, MISSING, MISSING, MISSING);
        table_text(table, "");
        TABLE_NUMBERS(table, false, false);
        table_text(table, "");
        return;
    }
    unsigned hidden = observe(question, as_logged(predictor, ask), sights);
    struct forecast wait = fitted_forecast(&predictor->wait, sights);
    double modelled_j = fitted_forecast(&predictor->energy, sights).median;
    double joules =
        or_else(modelled_j, partition->joules_per_cpu_s * ask.cpus *
                                if_logged(predictor, HAS(ELAPSED), sights[SIGHT_LIKELY_RUN]));
    bool familiar = judge_familiar(question, partition, &ask, asked);
    struct strbuf weights = {0};
    say_weights(&wait, sights, hidden, question->zone, &weights);
    TABLE_NUMBERS(table, asked, round(wait.median), ceil(wait.bound), round(joules));
    table_text(table, known(modelled_j) ? "modelled" : known(joules) ? "estimated" : "");
    TABLE_NUMBERS(table, familiar, familiar && fitted_has_skill(&predictor->wait));
    table_textf(table, "%s", strbuf_text(&weights));
    strbuf_release(&weights);
    if (asked)
        table_note(table, "Taken%s%s as %s, %s and %s, with %s of memory and a time limit of %s.",
                   *partition->name ? " in " : "", partition->name,
                   say_counted(ask.nodes, "node").text, say_counted(ask.cpus, "CPU").text,
                   say_counted(ask.gpus, "GPU").text, say_bytes(ask.mem_bytes).text,
                   say_seconds(ask.timelimit_s).text);
}

static void note_skill(struct table *table, const struct fitted *fitted, const char *subject)
{
    const struct fitted_facts *facts = &fitted->facts;
    if (!known(facts->log_error))
        table_note(table, "The %s model is untested: the log is too short to try it on later jobs.",
                   subject);
    else
        table_note(table,
                   "The %s model %s: tried on the latest %s, it was off by a factor of %.1f on "
                   "average, and the median of earlier jobs by %.1f.",
                   subject, fitted_has_skill(fitted) ? "has skill" : "has no skill",
                   say_counted((double)facts->trial_jobs, "submission").text, exp(facts->log_error),
                   exp(facts->baseline_log_error));
}

static void note_basis(const struct question *question)
{
    const struct predictor *predictor = question->predictor;
    const struct submission *job = question->submission;
    struct table *table = question->table;
    double moment = predictor->facts.moment;
    if (question->at - moment > HOUR_S)
        table_note(table,
                   "The log is stale: it shows the queue as it was at %s, %s before the moment "
                   "asked about.",
                   say_time(question->zone, moment).text, say_seconds(question->at - moment).text);
    else
        table_note(table, "For a job submitted at %s.",
                   say_time(question->zone, question->at).text);
    if (predictor->facts.fields & HAS(USER) && !habit_of(predictor, job->user))
        table_note(table, job->user
                              ? "The log has no earlier job of this user."
                              : "No user was named, so no user's own queue, limits or earlier "
                                "jobs are counted; name one with --user.");
    if (job->unmodelled)
        table_note(table, "The forecast takes no account of %.*s, which bears on the wait.",
                   (int)(job->unmodelled[1] == '-' ? strcspn(job->unmodelled, "=") : 2),
                   job->unmodelled);
    if (job->gpus > 0 && !(predictor->facts.fields & HAS(GPUS)))
        table_note(table,
                   "The log does not record GPUs, so the forecast takes no account of them.");
    note_skill(table, &predictor->wait, "wait");
    if (predictor->energy.facts.jobs)
        note_skill(table, &predictor->energy, "energy");
    else
        table_note(table, "Too few jobs were metered for a model of energy. Any figure is an "
                          "estimate: the partition's joules per CPU-second, for as long as like "
                          "jobs ran.");
}

static bool in_cluster(const struct partition_facts *partition, const char *cluster)
{
    return !cluster || !*partition->cluster || !strcmp(partition->cluster, cluster);
}

/* The partition of that name, or with no name the default or else the busiest that could run the
 * job. Among clusters, the one most in use. */
static const struct partition_facts *choose(const struct question *question, const char *cluster,
                                            struct span name, struct error *error)
{
    const struct partition_facts *best = NULL;
    struct suggestion suggestion = {.typed = name};
    double best_merit = -1;
    for (size_t i = 0; i < question->predictor->partitions.count; i++) {
        const struct partition_facts *partition = &question->predictor->partitions.items[i];
        if (!in_cluster(partition, cluster))
            continue;
        suggestion_consider(&suggestion, partition->name);
        double merit =
            partition->jobs + 1e12 * could_run(question, partition) + 1e10 * partition->is_default;
        if ((!name.length || span_is(name, partition->name)) && merit > best_merit) {
            best = partition;
            best_merit = merit;
        }
    }
    if (!best && name.length)
        suggestion_refuse(&suggestion, "partition", error);
    else if (!best)
        error_set(error, true, "no job ran on the cluster '%.60s'", cluster);
    return best;
}

int prediction_answer(const struct predictor *predictor, const struct submission *submission,
                      const struct zone *zone, double at, struct table *table, struct error *error)
{
    struct question question = {predictor, submission, zone, or_else(at, predictor->facts.moment),
                                table};
    *table = (struct table){.key_count = 1};
    if (!predictor->wait.facts.jobs)
        return fail(error, "under %d jobs had started by %s, which is too few for a forecast",
                    FEWEST_JOBS, say_time(zone, predictor->facts.moment).text);
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"asked", "Asked", UNIT_FLAG},
                  {"predicted_s", "Median wait", UNIT_SECONDS},
                  {"p90_s", "90% within", UNIT_SECONDS}, {"energy_j", "Likely energy", UNIT_JOULES},
                  {"energy_source", "Energy is", UNIT_TEXT}, {"familiar", "Familiar", UNIT_FLAG},
                  {"trusted", "Trusted", UNIT_FLAG},
                  {"weighs_most", "What weighs most", UNIT_TEXT});
    bool named = submission->partition && predictor->facts.fields & HAS(PARTITION);
    bool *shown = xcalloc(predictor->partitions.count, sizeof(*shown));
    const char *cluster = submission->cluster;
    const struct partition_facts *partition;
    struct span rest = span_of(named ? submission->partition : "");
    do {
        partition = choose(&question, cluster, span_take(&rest, ','), error);
        if (partition && !shown[partition - predictor->partitions.items]) {
            add_row(&question, partition, true);
            shown[partition - predictor->partitions.items] = true;
            cluster = partition->cluster;
        }
    } while (partition && rest.length);
    for (size_t i = 0; partition && i < predictor->partitions.count; i++) {
        const struct partition_facts *other = &predictor->partitions.items[i];
        if (!shown[i] && other->cluster_key == partition->cluster_key &&
            could_run(&question, other))
            add_row(&question, other, false);
    }
    free(shown);
    if (!partition)
        return -1;
    if (!named && *partition->name)
        table_note(table, "No partition was named, so %s stands first.", partition->name);
    table_sort(table, "predicted_s", false);
    table_sort(table, "asked", true);
    note_basis(&question);
    return 0;
}

int prediction_check(const struct dataset *data, struct error *error)
{
    if (dataset_has(data, HAS(SUBMIT) | HAS(WAIT)))
        return 0;
    return fail(error,
                "the log has no waits in time to learn from; ask sacct for Submit and Start");
}

void submission_complete(struct submission *submission, const struct request *request)
{
    const char **const slots[FILTER_COUNT] = {[KEY_PARTITION] = &submission->partition,
                                              [KEY_USER] = &submission->user,
                                              [KEY_ACCOUNT] = &submission->account,
                                              [KEY_QOS] = &submission->qos,
                                              [KEY_CLUSTER] = &submission->cluster};
    for (int key = 0; key < FILTER_COUNT; key++)
        if (slots[key] && !*slots[key] && request->filters[key] &&
            !strpbrk(request->filters[key], key == KEY_PARTITION ? "*?" : "*?,"))
            *slots[key] = request->filters[key];
}

struct submission submission_aliased(const struct submission *submission,
                                     const struct dataset *data, struct words *room)
{
    static const enum field fields[] = {FIELD_USER, FIELD_ACCOUNT, FIELD_NAME};
    struct submission aliased = *submission;
    const char **const slots[] = {&aliased.user, &aliased.account, &aliased.name};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (*slots[i])
            *slots[i] = dataset_alias(data, fields[i], *slots[i], &room[i]);
    return aliased;
}

int prediction_table(const struct query *query, const char *const *sbatch_words, size_t count,
                     struct table *table, struct error *error)
{
    struct submission submission;
    struct words room[3];
    size_t taken;
    *table = (struct table){0};
    submission_init(&submission);
    if (submission_parse(&submission, sbatch_words, count, &taken, error))
        return -1;
    if (taken < count)
        return misuse(error, "'%.60s' is no sbatch option", sbatch_words[taken]);
    if (prediction_check(query->data, error))
        return -1;
    submission_complete(&submission, &query->request);
    submission = submission_aliased(&submission, query->data, room);
    return prediction_answer(predictor_of(query->data, query->at), &submission,
                             &query->data->context->zone, query->at, table, error);
}
