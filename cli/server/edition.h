/* A dataset that the server's threads share by counting references.
 *
 * dataset_derived keeps every result, such as a model fitted to one selection, for good. So that
 * endless different filters cannot fill the memory, a worn edition is replaced by one that shares
 * its jobs and has derived nothing yet. */
#ifndef CLI_SERVER_EDITION_H
#define CLI_SERVER_EDITION_H

#include "base/data/dataset.h"
#include "base/util/numbering.h"

#include <pthread.h>

struct edition {
    struct dataset data; /* for queries: the log's, with a memo of its own */
    unsigned load;       /* 1 for the log as first read, and one more for each reading since */
    unsigned renewal;    /* how many editions of this load came before it */

    struct shared_log *log;
    struct dataset memo_holder; /* empty, but for that memo */
    pthread_mutex_t lock;       /* guards the rest */
    size_t references;
    struct numbering selections; /* that have been asked about */
    size_t wear;
};

/* Takes over what is in `data`, and leaves that empty. Each of these three gives a reference. */
struct edition *edition_new(struct dataset *data, unsigned load);
struct edition *edition_renew(const struct edition *worn);
struct edition *edition_hold(struct edition *edition);
void edition_drop(struct edition *edition);

/* Records that results may now be kept for this selection; `heavy` if they may be models. */
void edition_use(struct edition *edition, const struct selection *selection, bool heavy);
bool edition_is_worn(struct edition *edition);

#endif
