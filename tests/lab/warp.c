/* Preloaded into Slurm's daemons so that their clock runs fast. WARP="REAL_ORIGIN LAB_ORIGIN
 * SPEED". time() and all sleeps are warped. gettimeofday() mostly is not, so network time-outs stay
 * in real seconds. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define DAY_S 86400
#define SHORTEST_NAP_S 0.012 /* or polling loops would eat the CPUs */

static double real_origin, lab_origin, speed = 1;
static int (*real_timedwait)(pthread_cond_t *, pthread_mutex_t *, const struct timespec *);

__attribute__((constructor)) static void start(void)
{
    const char *warp = getenv("WARP");
    if (warp)
        sscanf(warp, "%lf %lf %lf", &real_origin, &lab_origin, &speed);
    *(void **)&real_timedwait = dlsym(RTLD_NEXT, "pthread_cond_timedwait");
}

static double real_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static double lab_now(void)
{
    return lab_origin + (real_now() - real_origin) * speed;
}

static double real_length(double lab_s)
{
    double least = lab_s < SHORTEST_NAP_S ? lab_s : SHORTEST_NAP_S;
    return lab_s / speed > least ? lab_s / speed : least;
}

static struct timespec timespec_of(double s)
{
    return (struct timespec){s, (s - (time_t)s) * 1e9};
}

time_t time(time_t *out)
{
    time_t now = lab_now();
    return out ? *out = now : now;
}

/* The thread that recalculates priorities reads this clock once, and then adds its period to each
 * deadline. On the real clock, its pauses would grow from five minutes to hours. */
int gettimeofday(struct timeval *restrict out, void *restrict zone)
{
    static _Thread_local char thread[16];
    (void)zone;
    if (!*thread)
        prctl(PR_GET_NAME, thread);
    struct timespec now = timespec_of(strcmp(thread, "decay") ? real_now() : lab_now());
    *out = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
    return 0;
}

int usleep(useconds_t us)
{
    struct timespec nap = timespec_of(real_length(us / 1e6));
    return nanosleep(&nap, NULL);
}

unsigned sleep(unsigned s)
{
    struct timespec nap = timespec_of(real_length(s));
    return nanosleep(&nap, NULL) ? 1 : 0;
}

/* A deadline was made from either clock. The lab's is years behind, which tells them apart. */
int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *at)
{
    double deadline = at->tv_sec + at->tv_nsec / 1e9;
    double length = deadline - (deadline < real_now() - DAY_S ? lab_now() : real_now());
    struct timespec real = timespec_of(real_now() + real_length(length > 0 ? length : 0));
    return real_timedwait(cond, mutex, &real);
}
