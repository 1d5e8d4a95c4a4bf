/* A source of bytes, such as a file, a pipe or the output of a decompressor, that lets a reader
 * peek at what comes next. Errors start with the stream's name. */
#ifndef INGEST_IO_STREAM_H
#define INGEST_IO_STREAM_H

#include "base/text/span.h"
#include "base/util/error.h"
#include "base/util/memory.h"

#include <sys/types.h>

struct stream {
    const char *name; /* for messages: a path, or archive:member */
    bool optional; /* one of many files in a folder or archive: skip it if its format is unknown */
    /* Produces up to `size` bytes, and returns how many: 0 at the end, -1 on failure. */
    ssize_t (*fill)(struct stream *stream, char *into, size_t size, struct error *error);
    void *state;         /* for `fill` */
    int fd;              /* of a stream over a file */
    off_t offset, size;  /* in that file; `size` is -1 for a pipe */
    struct stream *root; /* the file beneath a stream of decoded bytes */
    ARRAY(char) ahead;   /* bytes that were peeked at */
    size_t ahead_used;   /* how many of them have since been read */
    bool ended;
    uint64_t total; /* bytes so far */
    bool has_crc;   /* set by stream_start_crc */
    uint32_t crc;
};

/* The caller still owns `fd` and `name`. */
struct stream stream_over_fd(int fd, const char *name);
void stream_release(struct stream *stream);

/* Sets `head` to the next `size` bytes, or all that is left, without consuming them. It is valid
 * until the next peek. */
int stream_peek(struct stream *stream, size_t size, struct span *head, struct error *error);
/* Consumes `size` of the bytes last peeked at. */
void stream_skip(struct stream *stream, size_t size);
/* Returns fewer than `size` only at the end; -1 on failure. */
ssize_t stream_read(struct stream *stream, char *into, size_t size, struct error *error);
/* Reads to the end, which is when a decompressor verifies its checksum. */
int stream_drain(struct stream *stream, struct error *error);
/* Starts a CRC-32 of the whole stream. Call it before any byte is consumed. */
void stream_start_crc(struct stream *stream);
/* How much of the file beneath has been read, 0 to 1; missing for a pipe. */
double stream_progress(const struct stream *stream);

#endif
