#include "model/learn/svr.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#if __has_include(<libsvm/svm.h>)
#include <libsvm/svm.h>
#else
#include <svm.h>
#endif

typedef float float4 __attribute__((vector_size(16)));

static void say_nothing(const char *text)
{
    (void)text;
}

static void silence_libsvm(void)
{
    svm_set_print_string_function(say_nothing);
}

/* libsvm's model points into its training data and predicts from sparse rows, so the vectors are
 * copied out, padded to a multiple of four with vectors of weight 0. */
static void keep_vectors(struct svr *svr, const struct svm_model *model, size_t columns)
{
    size_t count = (size_t)model->l, rows = (count + 3) / 4 * 4;
    svr->vectors = (struct matrix){rows, columns, xcalloc(rows * columns, sizeof(float))};
    svr->weights = xcalloc(rows, sizeof(*svr->weights));
    svr->offset = -model->rho[0];
    for (size_t i = 0; i < count; i++) {
        svr->weights[i] = model->sv_coef[0][i];
        for (const struct svm_node *node = model->SV[i]; node->index > 0; node++)
            matrix_column(&svr->vectors, (size_t)node->index - 1)[i] = (float)node->value;
    }
}

/* libsvm calls rand() only for probabilities and cross-validation, which are not asked for. */
void svr_fit(struct svr *svr, const struct matrix *x, const double *y, struct svr_options options)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct svm_node *nodes = xmalloc(x->rows * (x->columns + 1), sizeof(*nodes)), *next = nodes;
    struct svm_problem problem = {
        .l = (int)x->rows, .y = (double *)y, .x = xmalloc(x->rows, sizeof(struct svm_node *))};
    struct svm_parameter parameter = {.svm_type = EPSILON_SVR,
                                      .kernel_type = RBF,
                                      .gamma = options.gamma,
                                      .cache_size = 40,
                                      .eps = 1e-3,
                                      .C = options.cost,
                                      .p = options.epsilon,
                                      .shrinking = 1};
    for (size_t row = 0; row < x->rows; row++) {
        problem.x[row] = next;
        for (size_t column = 0; column < x->columns; column++)
            *next++ = (struct svm_node){(int)column + 1, matrix_column(x, column)[row]};
        *next++ = (struct svm_node){-1, 0};
    }
    pthread_once(&once, silence_libsvm);
    struct svm_model *model = svm_train(&problem, &parameter);
    svr->gamma = options.gamma;
    keep_vectors(svr, model, x->columns);
    svm_free_and_destroy_model(&model);
    free(problem.x);
    free(nodes);
}

static double predict_row(const struct svr *svr, const struct matrix *x, size_t row,
                          float4 *distances)
{
    size_t count = svr->vectors.rows;
    double sum = svr->offset;
    memset(distances, 0, count * sizeof(float));
    for (size_t column = 0; column < x->columns; column++) {
        const float *values = matrix_column(&svr->vectors, column);
        float value = matrix_column(x, column)[row];
        for (size_t i = 0; i < count / 4; i++) {
            float4 apart;
            memcpy(&apart, values + 4 * i, sizeof(apart));
            apart -= value;
            distances[i] += apart * apart;
        }
    }
    for (size_t i = 0; i < count; i++)
        sum += svr->weights[i] * exp(-svr->gamma * distances[i / 4][i % 4]);
    return sum;
}

void svr_predict(const struct svr *svr, const struct matrix *x, int threads, double *out)
{
#pragma omp parallel num_threads(threads)
    {
        float4 *distances = xmalloc(svr->vectors.rows / 4, sizeof(*distances));
#pragma omp for
        for (size_t row = 0; row < x->rows; row++)
            out[row] = predict_row(svr, x, row, distances);
        free(distances);
    }
}

void svr_release(struct svr *svr)
{
    free(svr->vectors.values);
    free(svr->weights);
}
