#include "cli/server/work_queue.h"

#include <poll.h>
#include <string.h>
#include <time.h>

static const struct {
    size_t running, waiting;
} most[LANE_COUNT] = {[LANE_QUICK] = {4, 64}, [LANE_SLOW] = {2, 16}};

void work_queue_init(struct work_queue *queue)
{
    *queue = (struct work_queue){.all = {0}};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

void work_queue_release(struct work_queue *queue)
{
    free((void *)queue->all.items);
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->changed);
}

static bool client_has_gone(const struct work *work)
{
    return poll(&(struct pollfd){work->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

/* How many of its lane came before it. */
static size_t count_ahead(const struct work *work)
{
    size_t count = 0;
    EACH (other, work->queue->all) {
        if (*other == work)
            break;
        count += (*other)->lane == work->lane;
    }
    return count;
}

bool work_begin(struct work *work, enum lane lane)
{
    enum { CHECK_EVERY_NS = 100000000, SECOND_NS = 1000000000 };
    struct work_queue *queue = work->queue;
    pthread_mutex_lock(&queue->lock);
    work->lane = lane;
    work->task = "waiting for other requests";
    PUSH(queue->all, work);
    size_t ahead = count_ahead(work);
    bool wanted = ahead < most[lane].running + most[lane].waiting;
    for (; wanted && ahead >= most[lane].running; ahead = count_ahead(work)) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + CHECK_EVERY_NS) / SECOND_NS;
        until.tv_nsec = (until.tv_nsec + CHECK_EVERY_NS) % SECOND_NS;
        pthread_cond_timedwait(&queue->changed, &queue->lock, &until);
        wanted = !client_has_gone(work);
    }
    work->running = wanted;
    work->task = "starting";
    pthread_mutex_unlock(&queue->lock);
    if (!wanted)
        work_end(work);
    return wanted;
}

void work_end(struct work *work)
{
    struct work_queue *queue = work->queue;
    size_t kept = 0;
    pthread_mutex_lock(&queue->lock);
    EACH (other, queue->all)
        if (*other != work)
            queue->all.items[kept++] = *other;
    queue->all.count = kept;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

bool work_report(void *work, const char *task, double done)
{
    struct work *own = work;
    pthread_mutex_lock(&own->queue->lock);
    own->task = task;
    own->done = done;
    pthread_mutex_unlock(&own->queue->lock);
    return !client_has_gone(own);
}

bool work_find(struct work_queue *queue, const char *id, struct work *copy)
{
    bool found = false;
    pthread_mutex_lock(&queue->lock);
    EACH (work, queue->all) {
        if ((*work)->id && !strcmp((*work)->id, id)) {
            *copy = **work;
            found = true;
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return found;
}
