/* A sample of jobs with all that each saw on arrival. The studies of a selection share it, so that
 * the log is swept once and no matrix has a row for every job of a large one. */
#ifndef MODEL_FORECAST_PANEL_H
#define MODEL_FORECAST_PANEL_H

#include "model/forecast/targets.h"

struct panel {
    const struct dataset *data;
    struct shared_rows rows; /* jobs that ran, in order of arrival */
    struct feature_set set;  /* of the rows */
    bool whole;              /* every job that ran is in it */
    double even_share;       /* of the selection that panel_is_even keeps */
};

/* Small partitions of the selection are sampled more densely than the rest. */
const struct panel *panel_of(const struct selection *selection);
/* Whether a job is in the part of the sample that is alike for all partitions. */
bool panel_is_even(const struct panel *panel, uint32_t job);
/* As features_matrix, for jobs of the panel. */
struct matrix panel_matrix(const struct panel *panel, const struct feature_set *set,
                           const uint32_t *jobs, size_t count);

/* For each of the dataset's jobs, whether it is selected; for the caller to free. */
bool *selection_marks(const struct selection *selection);

#endif
