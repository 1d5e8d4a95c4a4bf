/* Streams a JSON document of any size, handing over the text of each object in its top-level
 * arrays: json-c can parse only what fits in memory. Documents may follow one another, each
 * after the line "CLUSTER: name" that Slurm's commands print with --clusters. */
#ifndef INGEST_IO_JSON_ELEMENTS_H
#define INGEST_IO_JSON_ELEMENTS_H

#include "ingest/ingest.h"

enum { JSON_DEPTH_LIMIT = 32, JSON_ELEMENT_LIMIT_BYTES = 128 << 20 };

struct json_element {
    const char *key;  /* the top-level key that it is under; "" if the document is an array */
    struct span text; /* without its blanks */
    size_t line;      /* where it starts */
};

typedef int json_element_fn(void *context, struct json_element element, struct error *error);

struct json_reader {
    json_element_fn *take;
    /* Called after each document, with the name in its CLUSTER line, or an empty one. */
    int (*finish)(void *context, struct span cluster, struct error *error);
    void *context;
    bool bare; /* each document is itself an element, as after `jq .jobs[]` */
};

#define JSON_CLUSTER_LINE "CLUSTER:"

/* Reads the rest of the input. A document that is cut short or out of balance is an error. */
int json_elements_read(struct input *input, struct json_reader reader, struct error *error);

#endif
