/* Finding the streams behind the sources that a command names: files, folders and "-". */
#ifndef INGEST_IO_SOURCES_H
#define INGEST_IO_SOURCES_H

#include "ingest/ingest.h"

/* Reads every source but the stores, which are put by in `ingest->stores`. */
int sources_read(struct ingest *ingest, struct error *error);

#endif
