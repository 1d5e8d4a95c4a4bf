/* Bytes in order, from a file, a pipe, memory or another stream, with a look at what comes next. */
#ifndef INGEST_IO_STREAM_H
#define INGEST_IO_STREAM_H

#include "base/text/span.h"
#include "base/util/error.h"
#include "base/util/memory.h"

#include <sys/types.h>

struct stream {
    /* Gives up to `size` bytes: 0 at the end, -1 on failure. */
    ssize_t (*fill)(struct stream *stream, char *into, size_t size, struct error *error);
    void *state;         /* for `fill` */
    struct span memory;  /* what is left of a stream over memory */
    int fd;              /* of a stream over a file */
    off_t offset, size;  /* in that file; `size` is -1 for a pipe */
    struct stream *root; /* the file beneath a stream of decoded bytes */
    ARRAY(char) ahead;   /* bytes that were peeked at */
    size_t ahead_used;   /* how many of them have since been read */
    bool ended;
    uint64_t total; /* bytes so far */
    bool summing;   /* keep `crc`; set it with stream_start_sum */
    uint32_t crc;
};

/* Neither takes ownership. */
struct stream stream_over_fd(int fd);
struct stream stream_over_memory(struct span bytes);
void stream_release(struct stream *stream);

/* Sets `head` to the next `size` bytes, or all that is left, without using them up. It lasts until
 * the next peek. */
int stream_peek(struct stream *stream, size_t size, struct span *head, struct error *error);
/* Uses up `size` of the bytes last peeked at. */
void stream_skip(struct stream *stream, size_t size);
/* Fewer than `size` only at the end; -1 on failure. */
ssize_t stream_read(struct stream *stream, char *into, size_t size, struct error *error);
/* Reads to the end, which is when a damaged archive shows. */
int stream_drain(struct stream *stream, struct error *error);
/* Call it before any byte is used up. */
void stream_start_sum(struct stream *stream);
/* How much of the file beneath has been read, 0 to 1; missing for a pipe. */
double stream_done(const struct stream *stream);

#endif
