/* Takes the wrapping off a stream: compression, archives, UTF-16 and old line ends. */
#ifndef INGEST_IO_UNPACK_H
#define INGEST_IO_UNPACK_H

#include "ingest/io/stream.h"

/* `member` tells that the plain stream came out of an archive of many files. */
typedef int unpacked_fn(void *context, struct stream *plain, const char *name, bool member,
                        struct error *error);

/* Calls `take` for each plain stream inside `stream`, which may be `stream` itself. Wrapping is
 * recognised by content. Damage anywhere, even past what `take` read, is an error. */
int unpack(struct stream *stream, const char *name, unpacked_fn *take, void *context,
           struct error *error);

#endif
