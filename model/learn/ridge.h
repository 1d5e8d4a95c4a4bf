/* Ridge regression (Hoerl and Kennard, 1970) on standardised columns, solved by GSL. */
#ifndef MODEL_LEARN_RIDGE_H
#define MODEL_LEARN_RIDGE_H

#include "base/data/matrix.h"

struct ridge {
    size_t columns;
    double *means, *deviations; /* a missing value counts as its column's mean */
    /* Standardised: deviations of y for one deviation of the column. 0 for a constant column. */
    double *coefficients;
    double y_mean, y_deviation;
};

/* `penalty` is added to the diagonal of the columns' correlation matrix. */
void ridge_fit(struct ridge *ridge, const struct matrix *x, const double *y, double penalty);
void ridge_predict(const struct ridge *ridge, const struct matrix *x, double *out);
void ridge_release(struct ridge *ridge);

#endif
