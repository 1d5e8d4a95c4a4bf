/* Parsers for Slurm's ways of writing a value: sizes with suffixes, TRES and GRES lists, words for
 * "none". */
#ifndef INGEST_SLURM_VALUES_H
#define INGEST_SLURM_VALUES_H

#include "ingest/row.h"

#define BYTES_PER_MB 1048576.0

struct quantity {
    double value; /* missing for a sentinel such as 0? or 2^64 - 2 */
    bool inexact; /* it was rounded for printing, as 1.50G may be */
};

/* Reads 12, 1.5G, 1,5G or 16gb. The suffixes K to P are powers of `step`; a bare number is in
 * `bare_unit`. */
bool quantity_parse(struct span text, double step, double bare_unit, struct quantity *out);
/* A number with a spreadsheet's commas: 99,825.5, 1,234,567 or 12,5. A lone comma before three
 * digits could be either kind, and is read only where the number must be `whole`. */
bool grouped_number(struct span text, bool whole, double *value);
/* Whether it is a number such as 3.600, which is 3600 in a spreadsheet with decimal commas. */
bool may_have_thousands_point(struct span text);
/* Unknown, None, N/A, UNLIMITED and the like. */
bool means_missing(struct span text);
/* The step id for what follows the dot in 12.3, 12.3+1, 12.batch, 12.extern or 12.interactive;
 * `fallback` for anything else. */
int32_t step_id_parse(struct span name, int32_t fallback);

/* Many formats write 0 or -1 for what is unknown. */
static inline double if_positive(double value)
{
    return value > 0 && value < 1e18 ? value : MISSING;
}

/* Slurm marks memory that is for each CPU by setting the top bit of its megabytes: bit 31, and from
 * 17.02 bit 63. Some releases of sacct, and the database, show that bit. These give the bytes for
 * each CPU, or missing if the bit is not set. The first takes an exact number of bytes. */
double flagged_bytes_per_cpu(double bytes);
double flagged_text_bytes_per_cpu(struct span megabytes);

/* A count of CPUs, GPUs or nodes, or missing if it could not be one. */
static inline double if_count(double value)
{
    return value >= 0 && value < 1e9 ? value : MISSING;
}

enum tres_kind { TRES_REQUESTED, TRES_ALLOCATED, TRES_USED, TRES_OTHER };

/* Reads a list such as cpu=2,mem=4G,gres/gpu:a100=1 into the row. A list with no GPU means 0 GPUs
 * only if it is `whole`, and not truncated. Slurm's database has numbers for keys, as 1=2,2=4096.
 * False when it is malformed. */
bool tres_parse(struct parsed_row *row, enum tres_kind kind, struct span list, bool whole);

/* Takes entries off a GRES list such as gpu:a100:2(S:0-1),shard:8 up to the next that is of GPUs,
 * and gives its type and count. False if there is none. */
bool gres_take_gpus(struct span *list, struct span *type, double *count);
/* Adds to the row's requested or allocated GPU type; a job on two types has both, as a100+v100. */
void row_add_gpu_type(struct parsed_row *row, struct span type, bool first, bool requested);

#endif
