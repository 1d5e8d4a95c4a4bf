/* Opens the sources that a command names: files, folders and "-" for standard input. */
#ifndef INGEST_IO_SOURCES_H
#define INGEST_IO_SOURCES_H

#include "ingest/ingest.h"

/* Reads every source but the stores, whose paths are added to `ingest->stores`. */
int sources_read(struct ingest *ingest, struct error *error);

#endif
