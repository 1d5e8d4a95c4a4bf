/* The input formats. Each has one source file, and one line in formats.def. */
#ifndef INGEST_FORMATS_H
#define INGEST_FORMATS_H

#include "ingest/ingest.h"

struct input_format {
    const char *name;
    /* Whether the start of the input is in this format. */
    bool (*recognise)(const struct input *input);
    /* Reads all of it. An error names the input. */
    int (*read)(struct input *input, struct error *error);
};

#define FORMAT(name) extern const struct input_format name##_format;
#include "ingest/formats.def"

/* Unpacks a stream, and reads each file inside with the first format that recognises it. */
int formats_read(struct ingest *ingest, struct stream *stream, struct error *error);

#endif
