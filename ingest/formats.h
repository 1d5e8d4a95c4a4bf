/* The formats that qwatt reads. Each has one file, and one line in formats.def. */
#ifndef INGEST_FORMATS_H
#define INGEST_FORMATS_H

#include "ingest/ingest.h"

struct input_format {
    const char *name;
    /* Whether the input's head is in this format. */
    bool (*recognise)(const struct input *input);
    /* Reads it. An error names the input. */
    int (*read)(struct input *input, struct error *error);
};

#define FORMAT(name) extern const struct input_format name##_format;
#include "ingest/formats.def"

/* Unpacks a stream, and reads each file inside in whatever format it has. If the stream is
 * `optional`, as one of a folder's files is, an unknown format is a fault and not an error. */
int formats_read(struct ingest *ingest, struct stream *stream, const char *name, bool optional,
                 struct error *error);

#endif
