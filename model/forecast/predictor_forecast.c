/* Applies a predictor to one job. */
#include "model/forecast/predictor.h"

/* ln(1 + prediction). Unless `contributions` is null it gets each feature's, by feature_id. */
static double apply(const struct forecaster *forecaster, const struct boost *model,
                    const float *values, double *contributions)
{
    const struct forecaster_info *info = &forecaster->info;
    float row[FEATURE_COUNT] = {0};
    double by_column[FEATURE_COUNT] = {0};
    for (size_t i = 0; i < info->columns; i++)
        row[i] = values[info->features[i]];
    double predicted = info->training_jobs ? boost_explain(model, row, by_column) : MISSING;
    for (size_t i = 0; contributions && i < info->columns; i++)
        contributions[info->features[i]] = by_column[i];
    return predicted;
}

static double unscaled(double predicted)
{
    return predicted < 0 ? 0 : expm1(predicted);
}

/* Sums the contributions of each group of features, but for those with an `ignored` trait. */
static void rank_contributions(struct job_forecast *forecast, const double *each,
                               const float *values, unsigned ignored)
{
    double sums[FEATURE_COUNT] = {0}, keys[FEATURE_COUNT];
    for (size_t id = 0; id < FEATURE_COUNT; id++) {
        size_t strongest = id;
        for (size_t other = 0; other < FEATURE_COUNT; other++)
            if (!strcmp(all_features[other].group, all_features[id].group) &&
                fabs(each[other]) >= fabs(each[strongest]))
                strongest = other;
        sums[strongest] += all_features[id].traits & ignored ? 0 : each[id];
    }
    for (size_t id = 0; id < FEATURE_COUNT; id++)
        keys[id] = -fabs(sums[id]);
    uint32_t *order = order_by(keys, FEATURE_COUNT);
    for (size_t i = 0; i < MAX_CONTRIBUTIONS; i++)
        forecast->contributions[i] =
            (struct contribution){&all_features[order[i]], values[order[i]], sums[order[i]]};
    free(order);
}

/* The shortest and the longest of nine jobs hold a tenth between them four times in five. */
static void add_run_times(struct job_forecast *forecast, const struct queue_state *queue,
                          const struct queue_request *request, double limit_s)
{
    static const enum peer_kind nearest[] = {PEERS_SAME_REQUEST, PEERS_SIZE};
    forecast->shortest_s = forecast->longest_s = MISSING;
    for (size_t i = 0; i < COUNT_OF(nearest) && !known(forecast->longest_s); i++) {
        const float *runs = queue_peers(queue, request, nearest[i])->elapsed.all;
        for (int k = 0; k < RECENT_VALUES && known(runs[RECENT_VALUES - 1]); k++) {
            forecast->shortest_s = lesser(forecast->shortest_s, expm1((double)runs[k]));
            forecast->longest_s = greater(forecast->longest_s, expm1((double)runs[k]));
        }
    }
    if (!known(forecast->likely_elapsed_s))
        return;
    /* Only a log without time limits gives a run that is longer than the one asked for. */
    if (forecast->likely_elapsed_s > limit_s) {
        double share = limit_s / forecast->likely_elapsed_s;
        forecast->joules *= share;
        forecast->joules_range.low *= share;
        forecast->joules_range.high *= share;
        forecast->likely_elapsed_s = limit_s;
    }
    if (known(forecast->shortest_s)) {
        forecast->shortest_s = lesser(forecast->shortest_s, forecast->likely_elapsed_s);
        forecast->longest_s =
            greater(lesser(forecast->longest_s, limit_s), forecast->likely_elapsed_s);
    }
}

struct job_forecast predictor_forecast(const struct predictor *predictor,
                                       struct queue_request request, bool any_user,
                                       const struct zone *zone, double at)
{
    const struct queue_state *queue = &predictor->queue;
    const struct forecaster *wait = &predictor->wait, *energy = &predictor->energy;
    uint64_t fields = predictor->info.fields;
    float values[FEATURE_COUNT], later[FEATURE_COUNT];
    double contributions[FEATURE_COUNT] = {0}, limit_s = request.timelimit_s;
    /* As the log would have recorded it, so that it falls in the peer groups of similar jobs. */
    request.gpus = fields & HAS(GPUS) ? request.gpus : MISSING;
    request.mem_bytes = fields & HAS(MEM) ? request.mem_bytes : MISSING;
    request.timelimit_s = fields & HAS(TIMELIMIT) ? request.timelimit_s : MISSING;
    /* The models were trained to do without these: see apply_dropout. */
    unsigned dropped = any_user && fields & HAS(USER) ? TRAIT_OF_USER | TRAIT_OF_REQUEST : 0;
    dropped |= queue_peers(queue, &request, PEERS_SAME_REQUEST)->key ? 0 : TRAIT_OF_REQUEST;
    dropped |= queue_peers(queue, &request, PEERS_SIZE)->key ? 0 : TRAIT_OF_SIZE;
    features_from_queue(queue, &request, zone, values);
    for (size_t id = 0; id < FEATURE_COUNT; id++)
        values[id] = all_features[id].traits & dropped ? NAN : values[id];
    /* Past the log's end, only the calendar moves on. */
    request.time = at;
    features_from_queue(queue, &request, zone, later);
    values[FEATURE_eligible_hour] = later[FEATURE_eligible_hour];
    values[FEATURE_eligible_weekday] = later[FEATURE_eligible_weekday];

    struct job_forecast forecast = {
        .wait_s = unscaled(apply(wait, &wait->median, values, contributions)),
        .joules = unscaled(apply(energy, &energy->median, values, NULL)),
        .joules_range = {MISSING, MISSING},
        .likely_elapsed_s = fields & HAS(ELAPSED) ? values[FEATURE_likely_elapsed] : MISSING};
    int class = wait_class(forecast.wait_s);
    double median = log1p(forecast.wait_s);
    double bound = bound_above_median(apply(wait, &wait->bound, values, NULL), median, class);
    forecast.wait_bound_s = expm1(greater(bound + wait->info.bound_shifts[class], median));
    if (known(forecast.joules))
        forecast.joules_range = (struct energy_range){
            lesser(unscaled(apply(energy, &energy->low, values, NULL) + energy->info.low_shift),
                   forecast.joules),
            greater(unscaled(apply(energy, &energy->bound, values, NULL) +
                             energy->info.bound_shifts[0]),
                    forecast.joules)};
    add_run_times(&forecast, queue, &request, limit_s);
    rank_contributions(&forecast, contributions, values, dropped | TRAIT_ASSUMED);
    return forecast;
}
