/* Finding the streams behind the sources that a command names: files, folders and "-". */
#ifndef INGEST_SOURCES_H
#define INGEST_SOURCES_H

#include "ingest/intake.h"

/* Reads every source but the stores, which are put by in `intake->stores`. */
int sources_read(struct intake *intake, struct error *error);

#endif
