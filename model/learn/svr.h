/* Support vector regression with a Gaussian kernel, fitted by libsvm. Fitting takes more than
 * quadratic time, so give it a sample. */
#ifndef MODEL_LEARN_SVR_H
#define MODEL_LEARN_SVR_H

#include "base/data/matrix.h"

struct svr_options {
    double cost, gamma, epsilon; /* svm-train's -c, -g and -p */
};

struct svr {
    struct matrix vectors;
    double *weights;
    double gamma, offset;
};

/* No value may be missing, and the columns should be of like scale. There must be a row. */
void svr_fit(struct svr *svr, const struct matrix *x, const double *y, struct svr_options options);
void svr_predict(const struct svr *svr, const struct matrix *x, int threads, double *out);
void svr_release(struct svr *svr);

#endif
