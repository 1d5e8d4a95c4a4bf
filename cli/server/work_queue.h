/* Bounds how many requests are computed at once, and how many wait for their turn. Models and
 * simulations have a lane of their own, so that they hold up no other view. Safe from any thread.
 */
#ifndef CLI_SERVER_WORK_QUEUE_H
#define CLI_SERVER_WORK_QUEUE_H

#include "base/util/memory.h"

#include <pthread.h>
#include <stdbool.h>

enum lane { LANE_QUICK, LANE_SLOW, LANE_COUNT };

/* One request's work. Set the first three, and zero the rest. */
struct work {
    struct work_queue *queue;
    int socket;     /* its client's; -1 if there is none */
    const char *id; /* by which the client asks for its progress; or null */
    enum lane lane;
    bool running;
    const char *task; /* a literal */
    double done;
};

struct work_queue {
    pthread_mutex_t lock; /* guards the rest, and each work's last three members */
    pthread_cond_t changed;
    ARRAY(struct work *) all; /* running or waiting, in the order in which they came */
};

void work_queue_init(struct work_queue *queue);
void work_queue_release(struct work_queue *queue);

/* Waits for its turn. False if too many are waiting already, or if its client goes away meanwhile.
 */
bool work_begin(struct work *work, enum lane lane);
/* Safe for one that never began. */
void work_end(struct work *work);
/* Records the progress of a struct work, and returns whether its client is still there. */
bool work_report(void *work, const char *task, double done);
/* Whether there is work of this id; if so, a copy of it. */
bool work_find(struct work_queue *queue, const char *id, struct work *copy);

#endif
