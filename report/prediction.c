#include "report/prediction.h"

#include "base/text/text.h"
#include "report/prediction_hints.h"

#include "report/sbatch.h"
#include "report/thresholds.h"

struct question {
    const struct predictor *predictor;
    const struct submission *submission;
    const struct zone *zone;
    double at;
    const char *gpu_type;
    struct table *table;
};

static const struct {
    const char *label;
    enum unit unit;
} measure_infos[MEASURE_COUNT] = {{"CPUs", UNIT_COUNT},         {"nodes", UNIT_COUNT},
                                  {"GPUs", UNIT_COUNT},         {"time", UNIT_SECONDS},
                                  {"CPUs a node", UNIT_NUMBER}, {"GPUs a node", UNIT_NUMBER},
                                  {"memory a node", UNIT_BYTES}};

/* For a name that was not given, 1 is the hash of one that no job had. */
static uint64_t hash_or(const char *name, uint64_t fallback)
{
    return name ? name_hash(name) : fallback;
}

static const struct predictor_user *find_user(const struct predictor *predictor, const char *user)
{
    for (size_t i = 0; user && i < predictor->users.count; i++)
        if (predictor->users.items[i].hash == name_hash(user))
            return &predictor->users.items[i];
    return NULL;
}

/* The job as it would be in a partition, with that one's defaults. */
static struct queue_request request_in(const struct question *question,
                                       const struct predictor_partition *partition)
{
    const struct predictor *predictor = question->predictor;
    const struct submission *job = question->submission;
    const struct predictor_user *user = find_user(predictor, job->user);
    const double *allowed = partition->allowed, *seen = partition->seen;
    uint64_t fields = predictor->info.fields;
    struct submission_totals totals = submission_totals_on(
        job,
        (struct submission_totals){or_else(allowed[MEASURE_NODE_CPUS], seen[MEASURE_NODE_CPUS]), 1,
                                   or_else(allowed[MEASURE_NODE_GPUS], seen[MEASURE_NODE_GPUS]),
                                   or_else(allowed[MEASURE_NODE_MEM], seen[MEASURE_NODE_MEM])});
    double longest_s = lesser(or_else(allowed[MEASURE_TIME], seen[MEASURE_TIME]), 365 * DAY_S);
    return (struct queue_request){
        .cluster = partition->cluster_hash,
        .partition = partition->hash,
        .user = fields & HAS(USER) ? hash_or(job->user, 1) : 0,
        .account = fields & HAS(ACCOUNT) ? hash_or(job->account, user ? user->last_account : 1) : 0,
        .qos = fields & HAS(QOS) ? hash_or(job->qos, partition->usual_qos) : 0,
        .name = hash_or(job->name, 1),
        .time = predictor->info.moment,
        .cpus = totals.cpus,
        .nodes = totals.nodes,
        .gpus = totals.gpus,
        .mem_bytes = or_else(totals.mem_bytes, totals.cpus * partition->mem_per_cpu),
        .timelimit_s =
            isinf(job->timelimit_s) ? longest_s : or_else(job->timelimit_s, partition->timelimit_s),
        .priority = MISSING,
        .array_index = MISSING,
        .tasks = 1,
    };
}

/* The first measure in which the job goes beyond `limits`, or MEASURE_COUNT. */
static int excess(const struct queue_request *request, const double *limits)
{
    double measures[MEASURE_COUNT];
    int at = 0;
    request_measures(request, measures);
    while (at < MEASURE_COUNT && !(measures[at] > limits[at] * (1 + 1e-9)))
        at++;
    return at;
}

/* Whether some of the nodes have all that the job asks of each. Slurm may split CPUs and GPUs
 * unevenly, so a job on several nodes is held only to the least that one would get. */
static bool fits_nodes(const struct question *question, const struct queue_request *request,
                       const struct predictor_partition *partition)
{
    bool one = request->nodes == 1;
    return !(
        node_types_fit(&partition->node_types,
                       (union resources){{one ? request->cpus : request->nodes,
                                          one ? or_else(request->gpus, 0)
                                              : floor(or_else(request->gpus, 0) / request->nodes) *
                                                    request->nodes,
                                          or_else(request->mem_bytes, 0), request->nodes}},
                       question->gpu_type)
            .nodes < request->nodes);
}

static bool lacks_gpu_type(const struct question *question,
                           const struct predictor_partition *partition)
{
    struct span type = question->submission->gpu_type;
    return type.length && *partition->gpu_types && !list_has(partition->gpu_types, ',', type);
}

static bool is_in_use(const struct predictor_partition *partition, double now)
{
    return partition->jobs >= FAMILIAR_MIN_JOBS &&
           partition->last_start > now - FAMILIAR_MAX_IDLE_DAYS * DAY_S;
}

/* Whether to offer the partition for the job. A name with a comma is a list of several. */
static bool could_run(const struct question *question, const struct predictor_partition *partition)
{
    struct queue_request request = request_in(question, partition);
    double limits[MEASURE_COUNT];
    for (int i = 0; i < MEASURE_COUNT; i++)
        limits[i] = or_else(partition->allowed[i], partition->seen[i]);
    bool suits = request.gpus > 0 ? partition->gpu_jobs > 0
                                  : partition->gpu_jobs < GPU_PARTITION_MIN_SHARE * partition->jobs;
    return suits && excess(&request, limits) == MEASURE_COUNT &&
           fits_nodes(question, &request, partition) && !lacks_gpu_type(question, partition) &&
           !strchr(partition->name, ',') && is_in_use(partition, request.time);
}

/* Appends "Requested GPUs: 4 (×12.0); Time of day: 08:00 (÷1.5)". */
static void say_contributions(const struct job_forecast *forecast, const struct zone *zone,
                              struct strbuf *out)
{
    for (const struct contribution *it = forecast->contributions;
         it < forecast->contributions + MAX_CONTRIBUTIONS &&
         fabs(it->log_factor) >= log(CONTRIBUTION_MIN_FACTOR);
         it++) {
        strbuf_join(out, "; ", it->feature->label);
        if (!(it->feature->traits & TRAIT_CATEGORICAL))
            strbuf_addf(out, ": %s",
                        known(it->value) ? feature_say(it->feature, it->value, zone).text : "none");
        strbuf_addf(out, " (%s%.1f)", it->log_factor > 0 ? "×" : "÷", exp(fabs(it->log_factor)));
    }
}

static void note_excess(const struct question *question,
                        const struct predictor_partition *partition,
                        const struct queue_request *request, const double *limits)
{
    double measures[MEASURE_COUNT];
    int at = excess(request, limits);
    request_measures(request, measures);
    table_note(question->table,
               limits == partition->allowed
                   ? "The job cannot run in %s, so it has no forecast there: it asks for more %s "
                     "(%s) than its nodes and limits allow (%s)."
                   : "The job is unlike any seen in %s: it asks for more %s (%s) than any that ran "
                     "there (%s). It may wait far longer, or be refused.",
               *partition->name ? partition->name : "the cluster", measure_infos[at].label,
               say_value(measure_infos[at].unit, measures[at], question->zone).text,
               say_value(measure_infos[at].unit, limits[at], question->zone).text);
}

static bool is_among(uint64_t hash, const uint64_t *all, size_t count)
{
    while (count && all[count - 1] != hash)
        count--;
    return count;
}

/* Whether jobs have had the account and the QOS that were asked for. If not, says so. */
static bool names_are_known(const struct question *question, const struct queue_request *request)
{
    const struct predictor *predictor = question->predictor;
    const struct submission *job = question->submission;
    bool account = !job->account || !request->account ||
                   is_among(request->account, predictor->accounts.items, predictor->accounts.count);
    bool qos = !job->qos || !request->qos ||
               is_among(request->qos, predictor->qos.items, predictor->qos.count);
    if (!account || !qos)
        table_note(question->table,
                   "No job in the log has run with the %s '%.60s', so its limits and priority are "
                   "unknown, and Slurm may refuse the job.",
                   account ? "QOS" : "account", account ? job->qos : job->account);
    return account && qos;
}

/* Whether the partition is in use and has run such jobs. If not, and it was asked for, says why. */
static bool judge_familiar(const struct question *question,
                           const struct predictor_partition *partition,
                           const struct queue_request *request, bool asked)
{
    const char *name = *partition->name ? partition->name : "the cluster";
    bool within = excess(request, partition->seen) == MEASURE_COUNT;
    bool typed = !lacks_gpu_type(question, partition);
    bool used = is_in_use(partition, request->time), named = names_are_known(question, request);

    if (asked && !within)
        note_excess(question, partition, request, partition->seen);
    else if (asked && !typed)
        table_note(question->table, "The job is unlike any seen in %s, where GPUs have been %s.",
                   name, partition->gpu_types);
    else if (asked && !used)
        table_note(question->table,
                   "Little is known of %s (%s, the last on %s), so the forecast borrows from the "
                   "other partitions.",
                   name, say_counted(partition->jobs, "job").text,
                   say_date(question->zone, partition->last_start).text);
    return within && typed && used && named;
}

struct energy_forecast {
    double joules;
    struct energy_range range;
};

/* With no model, the energy is in proportion to the run time, and has that of like jobs as its
 * range. */
static struct energy_forecast energy_in(const struct question *question,
                                        const struct placed_request *placed,
                                        const struct job_forecast *forecast)
{
    struct energy_range factors = placed->partition->nominal_factors;
    double watts = placed->partition->joules_per_cpu_s * placed->request.cpus;
    if (known(forecast->joules))
        return (struct energy_forecast){forecast->joules, forecast->joules_range};
    if (!known(watts * forecast->likely_elapsed_s))
        return (struct energy_forecast){MISSING, {MISSING, MISSING}};
    double likely_s = forecast->likely_elapsed_s;
    if (!known(factors.low))
        return (struct energy_forecast){
            watts * likely_s, {watts * forecast->shortest_s, watts * forecast->longest_s}};
    table_note(question->table,
               "The energy is estimated from nominal watts. Its range allows "
               "for their error, and where there are like jobs, for that of the run time.");
    return (struct energy_forecast){
        watts * likely_s,
        {watts * or_else(forecast->shortest_s, likely_s) * factors.low,
         watts * or_else(forecast->longest_s, likely_s) * factors.high}};
}

/* The tasks run so many at a time: within the throttle, and as many as one user has had lately. */
static double last_task_wait_s(const struct question *question, const struct placed_request *placed,
                               const struct job_forecast *forecast, bool asked)
{
    const struct submission *job = question->submission;
    const union resources *peak = &placed->partition->users_peak;
    double room =
        lesser(ratio(peak->cpus, placed->request.cpus), ratio(peak->gpus, placed->request.gpus));
    double at_once = lesser(lesser(job->tasks, job->throttle),
                            peak->cpus > 0 ? greater(floor(room), 1) : MISSING);
    double wait_s =
        round(forecast->wait_s + (ceil(job->tasks / at_once) - 1) * forecast->likely_elapsed_s);
    if (asked && known(wait_s))
        table_note(question->table,
                   "The wait and the energy are those of the first of the %s. That of the last is "
                   "a rough estimate, in which %s at a time run for %s each%s.",
                   say_counted(job->tasks, "task").text, say_count(at_once).text,
                   say_seconds(forecast->likely_elapsed_s).text,
                   at_once < lesser(job->tasks, job->throttle)
                       ? ": no user has lately had room for more there"
                       : "");
    return wait_s;
}

static void add_refusal(const struct question *question,
                        const struct predictor_partition *partition,
                        const struct queue_request *request, bool asked)
{
    struct table *table = question->table;
    if (excess(request, partition->allowed) < MEASURE_COUNT)
        note_excess(question, partition, request, partition->allowed);
    else
        table_note(table,
                   "The job cannot run in %s, so it has no forecast there: %s all that it asks of "
                   "each%s%s.",
                   partition->name, request->nodes > 1 ? "too few nodes have" : "no node has",
                   *question->gpu_type ? ", with GPUs of type " : "", question->gpu_type);
    TABLE_NUMBERS(table, asked, MISSING, MISSING, MISSING);
    table_text(table, "");
    TABLE_NUMBERS(table, false, false);
    table_text(table, "");
    TABLE_NUMBERS(table, false, MISSING, MISSING);
    table_text(table, "");
    if (known(question->submission->tasks))
        TABLE_NUMBERS(table, MISSING);
}

static void add_row(const struct question *question, const struct predictor_partition *partition,
                    bool asked)
{
    const struct predictor *predictor = question->predictor;
    struct table *table = question->table;
    struct placed_request placed = {predictor,
                                    partition,
                                    request_in(question, partition),
                                    question->gpu_type,
                                    !question->submission->user,
                                    question->zone,
                                    question->at};
    const struct queue_request *request = &placed.request;
    table_textf(table, "%s", partition->name);
    if (excess(request, partition->allowed) < MEASURE_COUNT ||
        !fits_nodes(question, request, partition)) {
        add_refusal(question, partition, request, asked);
        return;
    }
    struct job_forecast forecast = placed_forecast(placed);
    struct energy_forecast energy = energy_in(question, &placed, &forecast);
    bool familiar = judge_familiar(question, partition, request, asked),
         trusted = familiar && predictor->wait.info.has_skill;
    struct strbuf contributions = {0}, sooner = {0};
    say_contributions(&forecast, question->zone, &contributions);
    if (trusted && asked)
        say_sooner_requests(&placed, &forecast, &sooner);
    if (sooner.length)
        table_note(table, "The model expects a much shorter wait%s%s with %s.",
                   *partition->name ? " in " : "", partition->name, sooner.data);
    TABLE_NUMBERS(table, asked, round(forecast.wait_s), ceil(forecast.wait_bound_s),
                  round(energy.joules));
    table_text(table, known(forecast.joules) ? "modelled"
                      : known(energy.joules) ? "estimated"
                                             : "");
    TABLE_NUMBERS(table, familiar, trusted);
    table_text(table, strbuf_move(&contributions, &table->texts).at);
    /* Where the nodes are not stated, only a job that ran shows that another can. */
    TABLE_NUMBERS(table,
                  familiar || (partition->node_types.count && names_are_known(question, request))
                      ? true
                      : MISSING,
                  round(energy.range.low), round(energy.range.high));
    table_text(table, strbuf_move(&sooner, &table->texts).at);
    if (known(question->submission->tasks))
        TABLE_NUMBERS(table, last_task_wait_s(question, &placed, &forecast, asked));
    if (asked)
        table_note(table, "Taken%s%s as %s, %s and %s, with %s of memory and %s%s.",
                   *partition->name ? " in " : "", partition->name,
                   say_counted(request->nodes, "node").text, say_counted(request->cpus, "CPU").text,
                   say_counted(request->gpus, "GPU").text,
                   known(request->mem_bytes) ? say_bytes(request->mem_bytes).text
                                             : "an unknown amount",
                   known(request->timelimit_s) ? "a time limit of " : "no known time limit",
                   known(request->timelimit_s) ? say_seconds(request->timelimit_s).text : "");
}

static void note_skill(struct table *table, const struct forecaster *forecaster,
                       const char *subject)
{
    const struct forecaster_info *info = &forecaster->info;
    if (!known(info->log_error))
        table_note(table, "The %s model is untested: the log is too short to try it on later jobs.",
                   subject);
    else
        table_note(table,
                   "The %s model %s: tried on the latest %s, it was off by a factor of %.1f on "
                   "average, and the median of earlier jobs by %.1f.",
                   subject, info->has_skill ? "has skill" : "has no skill",
                   say_counted((double)info->validation_jobs, "submission").text,
                   exp(info->log_error), exp(info->baseline_log_error));
}

static void note_assumptions(const struct question *question)
{
    const struct predictor *predictor = question->predictor;
    const struct submission *job = question->submission;
    struct table *table = question->table;
    double moment = predictor->info.moment;
    if (question->at - moment > STALE_QUEUE_S)
        table_note(table,
                   "The log is stale: it shows the queue as it was at %s, %s before the moment "
                   "asked about.",
                   say_time(question->zone, moment).text, say_seconds(question->at - moment).text);
    else
        table_note(table, "For a job submitted at %s.",
                   say_time(question->zone, question->at).text);
    if (predictor->info.fields & HAS(USER) && !find_user(predictor, job->user))
        table_note(table, job->user
                              ? "The log has no earlier job of this user."
                              : "No user was named, so no user's own queue, limits or earlier "
                                "jobs are counted; name one with --user.");
    if (job->unmodelled)
        table_note(table, "The forecast takes no account of %.*s, which bears on the wait.",
                   (int)(job->unmodelled[1] == '-' ? strcspn(job->unmodelled, "=") : 2),
                   job->unmodelled);
    if (job->gpus > 0 && !(predictor->info.fields & HAS(GPUS)))
        table_note(table,
                   "The log does not record GPUs, so the forecast takes no account of them.");
    note_skill(table, &predictor->wait, "wait");
    if (predictor->energy.info.training_jobs)
        note_skill(table, &predictor->energy, "energy");
    else
        table_note(table, "Too few jobs were metered for a model of energy. Any figure is an "
                          "estimate: the partition's joules per CPU-second, for as long as like "
                          "jobs ran.");
}

static bool in_cluster(const struct predictor_partition *partition, const char *cluster)
{
    return !cluster || !*partition->cluster || !strcmp(partition->cluster, cluster);
}

/* How many times the request is what the partition has, in the measure in which that is greatest. A
 * lack of the kind of GPU counts as far more than any size. */
static double shortfall(const struct question *question,
                        const struct predictor_partition *partition)
{
    const double lacking = 1e6;
    struct queue_request request = request_in(question, partition);
    double measures[MEASURE_COUNT], most = 1;
    request_measures(&request, measures);
    for (int i = 0; i < MEASURE_COUNT; i++) {
        double limit = or_else(partition->allowed[i], partition->seen[i]);
        most = greater(most, limit == 0 && measures[i] > 0 ? lacking : ratio(measures[i], limit));
    }
    return lacks_gpu_type(question, partition) || (request.gpus > 0 && partition->gpu_jobs == 0)
               ? most + lacking
               : most;
}

/* The partition of that name, or with no name the default or else the busiest that could run the
 * job, or failing that the one that comes nearest. Among clusters, the one most in use. */
static const struct predictor_partition *choose_partition(const struct question *question,
                                                          const char *cluster, struct span name,
                                                          struct error *error)
{
    const struct predictor_partition *best = NULL;
    struct suggestion suggestion = {.typed = name};
    double best_score = -1;
    EACH (partition, question->predictor->partitions) {
        if (!in_cluster(partition, cluster))
            continue;
        suggestion_consider(&suggestion, partition->name);
        double score =
            partition->jobs + 1e9 * partition->is_default +
            (could_run(question, partition) ? 2e15 : 1e15 / shortfall(question, partition));
        if ((!name.length || span_is(name, partition->name)) && score > best_score) {
            best = partition;
            best_score = score;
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
    struct submission own = *submission;
    *table = (struct table){
        .key_count = 1,
        .main_columns =
            "predicted_s,p90_s,last_task_s,energy_j,energy_low_j,energy_high_j,can_run,trusted"};
    struct question question = {predictor,
                                &own,
                                zone,
                                or_else(at, predictor->info.moment),
                                arena_text(&table->texts, own.gpu_type.at, own.gpu_type.length),
                                table};
    if (!own.user && find_user(predictor, own.likely_user)) {
        own.user = own.likely_user;
        table_note(table, "For the user %.60s; --user names another.", own.user);
    }
    if (!predictor->wait.info.training_jobs)
        return fail(error, "under %d jobs had started by %s, which is too few for a forecast",
                    FORECAST_MIN_JOBS, say_time(zone, predictor->info.moment).text);
    TABLE_COLUMNS(table, {"partition", "Partition", UNIT_TEXT}, {"asked", "Asked", UNIT_FLAG},
                  {"predicted_s", "Median wait", UNIT_SECONDS},
                  {"p90_s", "90% within", UNIT_SECONDS}, {"energy_j", "Likely energy", UNIT_JOULES},
                  {"energy_source", "Energy is", UNIT_TEXT}, {"familiar", "Familiar", UNIT_FLAG},
                  {"trusted", "Trusted", UNIT_FLAG}, {"weighs_most", "What weighs most", UNIT_TEXT},
                  {"can_run", "Can run", UNIT_FLAG}, {"energy_low_j", "Energy, low", UNIT_JOULES},
                  {"energy_high_j", "Energy, high", UNIT_JOULES},
                  {"sooner_with", "Much sooner with", UNIT_TEXT});
    if (known(own.tasks))
        TABLE_COLUMNS(table, {"last_task_s", "Last task's wait", UNIT_SECONDS});
    bool named = submission->partition && predictor->info.fields & HAS(PARTITION);
    bool *shown = xcalloc(predictor->partitions.count, sizeof(*shown));
    const char *cluster = submission->cluster;
    const struct predictor_partition *partition;
    struct span rest = span_of(named ? submission->partition : "");
    do {
        partition = choose_partition(&question, cluster, span_take(&rest, ','), error);
        if (partition && !shown[partition - predictor->partitions.items]) {
            add_row(&question, partition, true);
            shown[partition - predictor->partitions.items] = true;
            cluster = partition->cluster;
        }
    } while (partition && rest.length);
    for (size_t i = 0; partition && i < predictor->partitions.count; i++) {
        const struct predictor_partition *other = &predictor->partitions.items[i];
        if (!shown[i] && other->cluster_hash == partition->cluster_hash &&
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
    note_assumptions(&question);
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
    static const enum field fields[] = {FIELD_USER, FIELD_ACCOUNT, FIELD_NAME, FIELD_USER};
    struct submission aliased = *submission;
    const char **const slots[] = {&aliased.user, &aliased.account, &aliased.name,
                                  &aliased.likely_user};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (*slots[i])
            *slots[i] = dataset_alias(data, fields[i], *slots[i], &room[i]);
    return aliased;
}

int prediction_table(const struct query *query, const char *const *sbatch_words, size_t count,
                     struct table *table, struct error *error)
{
    struct submission submission;
    struct words room[4];
    *table = (struct table){0};
    submission_init(&submission);
    if (submission_parse(&submission, sbatch_words, count, NULL, error) ||
        prediction_check(query->data, error))
        return -1;
    submission_complete(&submission, &query->request);
    submission = submission_aliased(&submission, query->data, room);
    return prediction_answer(predictor_of(query->data, query->at), &submission,
                             &query->data->context->zone, query->at, table, error);
}
