/* sacct's SubmitLine: the command that submitted a job. It may hold secrets, so only the few
 * options that affect scheduling are kept. It does not show a script's #SBATCH lines. */
#ifndef INGEST_SLURM_SUBMIT_LINE_H
#define INGEST_SLURM_SUBMIT_LINE_H

#include "ingest/row.h"

/* Reads the options of an sbatch, srun or salloc command, up to its script or program. */
void submit_line_read(struct parsed_row *row, struct span line);

#endif
