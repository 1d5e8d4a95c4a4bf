/* What the server holds: the log's current edition, and the views that were last asked for. Safe
 * from any thread. No lock of the shelf's is held while a table is computed. */
#ifndef CLI_SERVER_SHELF_H
#define CLI_SERVER_SHELF_H

#include "cli/server/view.h"

struct shelf {
    pthread_mutex_t lock; /* guards the rest, and each view's `readers` and `bytes` */
    struct edition *edition;
    ARRAY(struct view *) views; /* the last to be asked for is last */
    struct error trouble;       /* why a newer store could not be read; else its message is empty */
};

/* These two take over what is in `data`. Views that are being read last until they are put back. */
void shelf_init(struct shelf *shelf, struct dataset *data);
void shelf_replace(struct shelf *shelf, struct dataset *data);
void shelf_release(struct shelf *shelf);

/* The current edition, for the caller to drop. */
struct edition *shelf_edition(struct shelf *shelf);
/* A computed view, to be put back; or null, with the reason. */
struct view *shelf_take(struct shelf *shelf, const struct analysis *analysis,
                        const struct request *request, struct error *error);
void shelf_put_back(struct shelf *shelf, struct view *view);

void shelf_set_trouble(struct shelf *shelf, const struct error *trouble);
struct error shelf_trouble(struct shelf *shelf);

#endif
