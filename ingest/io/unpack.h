/* Turns a stream into plain text: decompresses it, opens archives, converts UTF-16 that has a byte
 * order mark to UTF-8, and converts CR line ends to LF. */
#ifndef INGEST_IO_UNPACK_H
#define INGEST_IO_UNPACK_H

#include "ingest/io/stream.h"

typedef int unpacked_fn(void *context, struct stream *plain, struct error *error);

/* Calls `take` for each plain stream inside `stream`, which may be `stream` itself. Formats are
 * recognised by their first bytes. Damage anywhere, even past what `take` read, is an error. */
int unpack(struct stream *stream, unpacked_fn *take, void *context, struct error *error);

#endif
