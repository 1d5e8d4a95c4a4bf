/* The fixed numbers that decide whether a report has a finding, how high it ranks, and what a
 * letter advises. Those that a site may change are settings, in base/data/settings/. A few are also
 * spelled out in a table's labels or notes, and in docs/. */
#ifndef REPORT_THRESHOLDS_H
#define REPORT_THRESHOLDS_H

#include "base/util/stats.h"

/* A smaller share of the waiting, the energy, the failures or the hours is not worth acting on. */
#define LEAST_ACTION_SHARE 0.005

/* Waits */

/* With these shares of jobs within the target, waits are called short, or long for only some. */
#define SHORT_WAITS_SHARE 0.9
#define FAIR_WAITS_SHARE 0.75
/* A shorter wait is about what the scheduler itself takes. The name over_minute_share states it. */
#define LONG_WAIT_S MINUTE_S
/* Long waits closer together than this probably have one cause, so they are one episode. */
#define EPISODE_GAP_S HOUR_S

/* Energy and waste */

/* Less than this share of all energy is not worth a reader's time. */
#define LEAST_ENERGY_SHARE 0.002
/* A finding that singles out a user or a cause needs more than that. */
#define LEAST_SINGLED_OUT_SHARE (5 * LEAST_ENERGY_SHARE)
/* If more of a saving than this rests on estimates, it is called rough. */
#define ROUGH_ESTIMATE_SHARE 0.1
/* Slurm's energy total must be off by more than this before it would mislead a plan. */
#define LEAST_MISCOUNT_SHARE 0.1
/* A family of jobs with more of the waste than this distorts the total, and so is named. */
#define DOMINANT_FAMILY_SHARE 0.2
/* With this many failures for each success, jobs may only be returning a non-zero exit code. */
#define FAILURES_PER_SUCCESS 10
/* "Most of the waste", as in the 80/20 rule. */
#define MOST_OF_WASTE_SHARE 0.8
/* Waste is concentrated if at most one in this many of the users with failures make most of it. */
#define FEW_USERS_ONE_IN 3

/* Use of CPUs and memory */

/* In a shorter job, start-up and input can explain low use. */
#define LEAST_JUDGED_RUN_S (10 * MINUTE_S)
/* A job that uses this much of its memory may hold idle CPUs only to get the memory. */
#define MEMORY_IN_USE_SHARE 0.5
/* Smaller requests that free less of all GB-hours than this are not worth asking users for. */
#define LEAST_MEMORY_SAVING_SHARE 0.01

/* GPUs */

/* Even well-fed GPUs pause for input and output, so up to this share unused is normal. */
#define NORMAL_GPU_UNUSED_SHARE 0.25
/* Holding this much more of a node's cores or memory than of its GPUs strands one GPU of four. */
#define HOARDING_BALANCE 0.25
/* Fewer stranded GPU-hours than this share of all would not repay a change of limits. */
#define LEAST_STRANDED_SHARE 0.02
/* Fewer GPU-hours than this share of all would not repay steering jobs to smaller cards. */
#define LEAST_SMALLER_CARD_SHARE 0.05
/* Fewer polls than this may have caught only a quiet spell. */
#define LEAST_GPU_POLLS 1000
/* Nodes whose GPUs are all idle more often than not could be lent out or powered down. */
#define IDLE_GPU_POLL_SHARE 0.5

/* Letters */

/* Slurm may allocate every thread of a core, so up to this many times the request is normal. */
#define THREADS_PER_CORE 2
/* One busy core reads a little over 1, so this much of a CPU is ignored before rounding up. */
#define CPU_READING_SLACK 0.05
/* If any run used more of its request than this, a smaller request for all runs is unsafe. */
#define HEAVY_RUN_USE 0.5

/* Weights that rank findings. A finding's weight is otherwise the share that it concerns. */

/* Waiting and wasted energy are what a report is for, so each leads however small it is. */
#define WAITS_BASE_WEIGHT 0.3
#define WASTE_BASE_WEIGHT 0.25
/* Rows that could not be read affect every figure, so their share counts many times over. */
#define REJECTED_ROWS_FACTOR 10
/* A miscount loses no energy, so it counts for less than waste of the same size. */
#define MISCOUNT_FACTOR 0.1
/* Where the CPUs' or the GPUs' use is not known there is no share, so these stand in for it. */
#define UNKNOWN_CPU_USE_WEIGHT 0.2
#define UNKNOWN_GPU_USE_WEIGHT 0.05

/* Capacity, causes of waiting and what-ifs. */

/* A doubt about less than this share of the capacity moves no share enough to mention. */
#define DOUBTFUL_CAPACITY_SHARE 0.02
/* Days with no submission are a gap in the log only if they outlast a long weekend, and this many
 * submissions were to be expected in them. */
enum { LOG_GAP_DAYS = 5, LOG_GAP_SUBMISSIONS = 200 };
/* Any busy partition has some queue, so demand is a finding only from this share of its CPUs. */
#define FINDING_WAITED_FOR_SHARE 0.1
/* Backfill drains nodes for wide jobs, so less idle time beside waiting jobs than this is normal.
 */
#define FINDING_IDLE_WAITING_SHARE 0.1
/* Power saving makes jobs wait for a boot, which a smaller share of all energy does not repay. */
#define FINDING_SLEEP_SHARE 0.05
/* A partition's main cause of waiting is named only if it has this share of all the waiting, and
 * this many hours of it: less is a few jobs. */
#define FINDING_WAITING_SHARE 0.05
#define FINDING_WAITING_HOURS 24
/* A scenario whose last job starts this share of the period late may not be keeping up. */
#define BACKLOG_SHARE 0.1

/* Models and forecasts */

/* Among fewer jobs, a correlation of 0.35 can be chance. */
#define CORRELATION_MIN_JOBS 30
/* A feature that is below this in every partition would be a blank column of the heat map. */
#define HEAT_MAP_MIN_IMPORTANCE 0.03
/* From this importance a ranking relies on priority, which may be an effect of the wait. */
#define PRIORITY_WARNING_MIN_IMPORTANCE 0.1
/* Array tasks can have the longest waits, so this small a share of them is enough to cause that. */
#define PRIORITY_WARNING_MIN_ARRAY_SHARE 0.01

/* With fewer jobs, a partition's forecast comes mostly from the other partitions. */
#define FAMILIAR_MIN_JOBS 20
/* A partition that has started no job for this long has probably been closed. */
#define FAMILIAR_MAX_IDLE_DAYS 90
/* Where this share of the jobs use GPUs, a job with none is probably not welcome. */
#define GPU_PARTITION_MIN_SHARE 0.9
/* A smaller factor on the wait is lost in the forecast's own error. */
#define CONTRIBUTION_MIN_FACTOR 1.2
/* A job's next request is changed only if it can fall to this share, as less is not worth an edit.
 */
#define NEXT_REQUEST_MAX_SHARE 0.75
/* A shorter run is mostly start-up, and does not show how many CPUs the program can use. */
#define NEXT_CPUS_MIN_RUN_S 600
/* One job's simulated start moves by this share of its wait through chance alone. */
#define NEXT_START_MIN_SHARE 0.1
/* predict suggests a smaller request for a job that would wait this long, if that keeps this share
 * of what was asked for. The model errs by a factor of two or more, so the wait must fall to a
 * third. */
#define HINT_MIN_WAIT_S 600
#define HINT_MIN_SHARE 0.25
#define HINT_MAX_WAIT_SHARE (1.0 / 3)
/* A queue can change entirely within this time, so a forecast for later calls the log stale. */
#define STALE_QUEUE_S 3600
/* A log that is refreshed every night is never older than this. */
#define STALE_LOG_S 86400

#endif
