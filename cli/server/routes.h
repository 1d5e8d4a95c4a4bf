/* The dashboard's routes. docs/dashboard.md describes them for those who call them. */
#ifndef CLI_SERVER_ROUTES_H
#define CLI_SERVER_ROUTES_H

#include "cli/server/call.h"
#include "cli/server/shelf.h"

#include <semaphore.h>

struct dashboard {
    struct shelf shelf;
    const struct request *scope; /* the command line's window and filters */
    sem_t easels;                /* one for each gnuplot that may run at a time */
};

/* Takes over what is in `data`. */
void dashboard_init(struct dashboard *dashboard, struct dataset *data, const struct request *scope);
void dashboard_release(struct dashboard *dashboard);
/* Fills a zeroed reply, for the caller to release. Safe from any thread. */
void dashboard_answer(struct dashboard *dashboard, const struct call *call, struct reply *reply);
/* Waits for the charts in hand, which have temporary files, and lets no more be started. */
void dashboard_stop_drawing(struct dashboard *dashboard);

#endif
