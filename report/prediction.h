/* The forecast for a job not yet submitted, as a table: a row for each partition asked for, then
 * one for each other that could run it.  */
#ifndef REPORT_PREDICTION_H
#define REPORT_PREDICTION_H

#include "base/data/table.h"
#include "report/query.h"

/* `sbatch_words` are sbatch's options, as separate words; a bad one, or a script, is misuse. The
 * moment is query->at, or the log's end. A filter with one name, such as --user, stands in for
 * the sbatch option if that is not given. The first call for a moment fits the models, which takes
 * seconds. The table is to be released either way. */
int prediction_table(const struct query *query, const char *const *sbatch_words, size_t count,
                     struct table *table, struct error *error);

/* The steps of prediction_table, for a caller that caches predictors. */
struct predictor;
struct submission;

/* Fails if the log lacks the fields that a predictor needs. */
int prediction_check(const struct dataset *data, struct error *error);
/* Fills in what the submission leaves open from the request's filters. */
void submission_complete(struct submission *submission, const struct request *request);
int prediction_answer(const struct predictor *predictor, const struct submission *submission,
                      const struct zone *zone, double at, struct table *table, struct error *error);
/* The submission as a dataset spells it, which differs under --anonymous. `room` holds four. */
struct submission submission_aliased(const struct submission *submission,
                                     const struct dataset *data, struct words *room);

#endif
