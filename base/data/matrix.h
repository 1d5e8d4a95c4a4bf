/* Numbers for a learner: a row for each job and a column for each feature. Missing is NaN. */
#ifndef BASE_DATA_MATRIX_H
#define BASE_DATA_MATRIX_H

#include "base/util/memory.h"

struct matrix {
    size_t rows, columns;
    float *values; /* column after column; free it to finish */
};

static inline struct matrix matrix_make(size_t rows, size_t columns)
{
    return (struct matrix){rows, columns, xmalloc(rows * columns, sizeof(float))};
}

static inline float *matrix_column(const struct matrix *matrix, size_t column)
{
    return matrix->values + column * matrix->rows;
}

#endif
