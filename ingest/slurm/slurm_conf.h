/* The reader of slurm.conf only keeps the files that it is given, as one may include another. */
#ifndef INGEST_SLURM_SLURM_CONF_H
#define INGEST_SLURM_SLURM_CONF_H

#include "ingest/ingest.h"

/* Reads those files. Call it after the last source. */
int slurm_conf_finish(struct ingest *ingest, struct error *error);

#endif
