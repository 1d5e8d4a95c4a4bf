/* The thresholds by which the tables of drivers, correlations and forecasts decide what to show or
 * warn of. Those of the models' own verdicts are in model/thresholds.h. */
#ifndef REPORT_THRESHOLDS_MODELS_H
#define REPORT_THRESHOLDS_MODELS_H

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
/* A queue can change entirely within this time, so a forecast for later calls the log stale. */
#define STALE_QUEUE_S 3600
/* A log that is refreshed every night is never older than this. */
#define STALE_LOG_S 86400

#endif
