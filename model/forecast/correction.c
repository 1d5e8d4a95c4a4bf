#include "model/forecast/correction.h"

#include "model/forecast/submissions.h"

enum { FEWEST_ROWS = 100, MOST_ROWS = 10000, MOST_OF_SUBMISSION = 10 };

/* The job's error as far as it was known at `now`, or missing. A long wait is known later than a
 * short one. So no job counts until its predicted start has passed, when the sign of its error is
 * known either way; and that is all that a median needs. */
static double known_error(const struct target *target, uint32_t job, double predicted, double now)
{
    double age = log1p(greater(now - job_arrival(target->data, &target->data->jobs[job]), 0));
    bool is_known = target_known_at(target, job) < now;

    return age <= predicted ? MISSING
                            : (is_known ? log1p(target_value(target, job)) : age) - predicted;
}

static struct examples known_errors(const struct correction *correction, size_t columns, double now)
{

    index_array usable = {0};
    double *errors = xmalloc(MOST_ROWS, sizeof(*errors));
    for (size_t i = correction->jobs.count; i-- && usable.count < MOST_ROWS;) {
        errors[usable.count] = known_error(correction->target, correction->jobs.items[i],
                                           correction->rows.items[(i + 1) * columns - 1], now);
        if (known(errors[usable.count]))
            PUSH(usable, (uint32_t)i);
    }
    struct matrix x = matrix_make(usable.count, columns);
    for (size_t row = 0; row < usable.count; row++)
        for (size_t column = 0; column < columns; column++)
            matrix_column(&x, column)[row] =
                correction->rows.items[usable.items[row] * columns + column];
    free(usable.items);
    return (struct examples){.x = x, .y = errors};
}

/* Keeps the new jobs, but only every tenth of a long run from one submission. */
static void remember(struct correction *correction, const uint32_t *jobs, const struct matrix *x)
{
    const uint32_t *submissions = submissions_of(correction->target->data);
    for (size_t row = 0, in_row = 0; row < x->rows; row++) {
        in_row = row && submissions[jobs[row]] == submissions[jobs[row - 1]] ? in_row + 1 : 0;
        if (in_row >= MOST_OF_SUBMISSION && in_row % MOST_OF_SUBMISSION)
            continue;
        PUSH(correction->jobs, jobs[row]);
        for (size_t column = 0; column < x->columns; column++)
            PUSH(correction->rows, matrix_column(x, column)[row]);
    }
}

void correction_next(struct correction *correction, const uint32_t *jobs, const struct matrix *x,
                     double *values)
{
    const struct dataset *data = correction->target->data;
    struct matrix wider = matrix_make(x->rows, x->columns + 1);
    struct examples errors =
        known_errors(correction, wider.columns, job_arrival(data, &data->jobs[jobs[0]]));
    memcpy(wider.values, x->values, x->rows * x->columns * sizeof(*x->values));
    for (size_t row = 0; row < x->rows; row++) {
        matrix_column(&wider, x->columns)[row] = (float)values[row];
        values[row] = 0;
    }
    if (errors.x.rows >= FEWEST_ROWS) {
        struct boost boost;
        boost_fit(&boost, &errors.x, errors.y,
                  &(struct boost_options){.quantile = 0.5,
                                          .trees = 40,
                                          .depth = 6,
                                          .leaf_rows = 10,
                                          .rate = 0.0625,
                                          .tree_rows = 5000,
                                          .column_share = 0.3,
                                          .seed = data->context->seed});
        boost_predict(&boost, &wider, data->context->threads, values);
        boost_release(&boost);
    }
    remember(correction, jobs, &wider);
    examples_release(&errors);
    free(wider.values);
}

void correction_release(struct correction *correction)
{
    free(correction->jobs.items);
    free(correction->rows.items);
}
