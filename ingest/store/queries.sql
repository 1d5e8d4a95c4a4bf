-- @@ begin_reading
BEGIN;
-- @@ begin_writing
-- The rollback journal stays, as WAL fails on network file systems.
PRAGMA page_size = 16384;
PRAGMA cache_size = -16384;
BEGIN IMMEDIATE;
-- @@ commit
COMMIT;
-- @@ discard_changes
ROLLBACK;
BEGIN;
-- @@ columns
SELECT count(*), group_concat(name) FROM pragma_table_info(?1);
-- @@ identity
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version;
-- @@ summary
SELECT jobs, last_time, ingests FROM summary;
-- @@ first_submit
SELECT submit FROM records ORDER BY key LIMIT 1;
-- @@ latest_submits
SELECT submit FROM records WHERE key < ?1 ORDER BY key DESC LIMIT ?2;
-- @@ late_overruns
-- Jobs that last beyond the time ?1, and for longer than their limit or their elapsed time.
SELECT count(*) FROM (
    SELECT start, last_time AS stop, elapsed_s, timelimit_s FROM records INDEXED BY long_records
    WHERE last_time - submit > 604800 AND last_time >= ?1
    UNION ALL
    SELECT start, start + elapsed_s, elapsed_s, timelimit_s FROM records INDEXED BY live_records
    WHERE last_time IS NULL
) WHERE stop >= ?1 AND (stop - start > timelimit_s OR stop - start > elapsed_s);
-- @@ update_summary
UPDATE summary SET jobs = ?1, last_time = ?2, ingests = ingests + 1;
-- @@ add_source
INSERT INTO sources
SELECT ingests, CAST(strftime('%s', 'now') AS INTEGER), ?1, ?2, ?3, ?4, ?5, ?6 FROM summary;
-- @@ rejected_rows
SELECT total(rejected_rows) FROM sources;
-- @@ last_ingest
SELECT max(ingested_at) FROM sources WHERE job_rows > 0;
-- @@ job_formats
SELECT DISTINCT format FROM sources WHERE job_rows > 0 AND format != ?1 ORDER BY format;
-- @@ select_range
SELECT {{columns}} FROM records WHERE key >= ?1 AND key < ?2 ORDER BY key;
-- @@ select_alive
-- Those of the same jobs that had not ended before the time of the key ?2.
SELECT {{columns}} FROM records
WHERE key >= ?1 AND key < ?2 AND (last_time IS NULL OR last_time >= ?2 / 100000000) ORDER BY key;
-- @@ submit_before
SELECT submit FROM records WHERE key < ?1 ORDER BY key DESC LIMIT 1 OFFSET ?2;
-- @@ lives_by_id
-- The conditions are spelled as those of the indexes are.
SELECT id, raw_id, submit, last_time FROM records WHERE coalesce(CAST(id AS INTEGER), raw_id) = ?1
UNION ALL
SELECT id, raw_id, submit, last_time FROM records WHERE raw_id = ?1 AND raw_id != CAST(id AS INTEGER);
-- @@ select_long_lived
-- Jobs submitted before the key ?1 that were still alive at ?2.
SELECT {{columns}} FROM records WHERE key IN (
    SELECT key FROM records INDEXED BY long_records
    WHERE last_time - submit > 604800 AND last_time >= ?2
    UNION ALL
    SELECT key FROM records INDEXED BY live_records WHERE last_time IS NULL
) AND +key < ?1 ORDER BY key;
-- @@ delete_range
DELETE FROM records WHERE key >= ?1 AND key < ?2;
-- @@ insert
INSERT INTO {{table}} ({{columns}}) VALUES ({{marks}});
-- @@ all_ids
SELECT submit, CAST(id AS INTEGER), raw_id FROM records WHERE submit IS NOT NULL;
-- @@ fetched_until
-- With no cluster name, as when the controller is down, any cluster matches.
SELECT min(asked_until) FROM clusters WHERE name = ?1 OR ?1 IS NULL;
-- @@ cluster_last_time
SELECT max(last_time) FROM records WHERE cluster = ?1 OR cluster IS NULL OR ?1 IS NULL;
-- @@ unfinished_ids
SELECT coalesce(raw_id, CAST(id AS INTEGER)) AS number, submit FROM records INDEXED BY live_records
WHERE last_time IS NULL AND (cluster = ?1 OR cluster IS NULL OR ?1 IS NULL)
    AND state IN ('PENDING', 'RUNNING', 'SUSPENDED') AND number > 0 AND number < 4294967294;
-- @@ record_fetch
INSERT OR REPLACE INTO clusters VALUES (coalesce(?1, ''), ?2);
-- @@ select_all
SELECT {{columns}} FROM {{table}};
-- @@ delete_all
DELETE FROM {{table}};
-- @@ select_samples
SELECT {{columns}} FROM {{table}} WHERE time BETWEEN ?1 AND ?2 OR time IS NULL;
-- @@ delete_samples
DELETE FROM {{table}} WHERE time BETWEEN ?1 AND ?2 OR time IS NULL;
-- @@ select_rules
SELECT cluster, kind, subject, "key", value, seen, until FROM rules ORDER BY 1, 2, 3, 4, 6;
-- @@ select_options
-- The same of a store of version 1 or 2, in which a partition's keys are partly options, such as
-- partition.batch.QOS, and partly columns of `partitions`.
WITH described AS (
    SELECT * FROM partitions AS p
    WHERE EXISTS (SELECT 1 FROM options AS o WHERE o.seen = p.seen AND o.cluster IS p.cluster)
), split AS (
    SELECT cluster, "key", value, seen, "key" GLOB 'partition.*.*' AS of_partition,
        rtrim("key", replace("key", '.', '')) AS prefix
    FROM options
)
SELECT * FROM (
    SELECT cluster, CASE WHEN "key" IN ('MaxProcs', 'MaxNodes') THEN 'header' ELSE 'config' END AS kind,
        '' AS subject, "key", value, seen, NULL
    FROM split WHERE NOT of_partition
    UNION ALL SELECT cluster, 'partition', substr(prefix, 11, length(prefix) - 11),
        substr("key", length(prefix) + 1), value, seen, NULL FROM split WHERE of_partition
    UNION ALL SELECT cluster, 'partition', name, 'Name', name, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'Nodes', nodes, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'MaxTime', max_time_s / 60.0, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'DefaultTime', default_time_s / 60.0, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'PriorityTier', priority_tier, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'PriorityJobFactor', priority_job_factor, seen, NULL FROM described
    UNION ALL SELECT cluster, 'partition', name, 'DefMemPerCPU', default_mem_per_cpu_bytes / 1048576, seen, NULL
        FROM described
    UNION ALL SELECT cluster, 'partition', name, 'Default', nullif(is_default, 0), seen, NULL FROM described
) ORDER BY cluster, kind, subject, lower("key"), seen;
-- @@ last_snapshot
SELECT max(seen) FROM snapshots WHERE cluster = coalesce(?1, '') AND kind = ?2;
-- @@ next_snapshot
SELECT min(seen) FROM snapshots WHERE cluster = coalesce(?1, '') AND kind = ?2 AND seen > ?3;
-- @@ has_snapshot
SELECT count(*) FROM snapshots WHERE cluster = coalesce(?1, '') AND kind = ?2 AND seen = ?3;
-- @@ add_snapshot
INSERT INTO snapshots VALUES (coalesce(?1, ''), ?2, ?3);
-- @@ select_rules_at
SELECT cluster, kind, subject, "key", value, seen, until FROM rules
WHERE cluster = coalesce(?1, '') AND kind = ?2 AND seen <= ?3 AND (until IS NULL OR until > ?3)
ORDER BY subject, "key";
-- @@ insert_rule
-- In this and the next six, the parameters are the columns of `rules`.
INSERT INTO rules VALUES (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4, coalesce(?5, ''), ?6, ?7);
-- @@ delete_rule
DELETE FROM rules
WHERE (cluster, kind, subject, "key", seen) = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4, ?6);
-- @@ end_rule
UPDATE rules SET until = ?7
WHERE (cluster, kind, subject, "key", seen) = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4, ?6);
-- @@ backdate_rule
UPDATE rules SET seen = ?6
WHERE (cluster, kind, subject, "key", value, seen) = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4, ?5, ?7);
-- @@ delete_older_rule
DELETE FROM rules WHERE (cluster, kind, subject, "key") = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4)
    AND (seen, value) < (?6, ?5);
-- @@ delete_other_value
DELETE FROM rules WHERE (cluster, kind, subject, "key") = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4)
    AND value != ?5;
-- @@ insert_first_rule
INSERT INTO rules SELECT coalesce(?1, ''), ?2, coalesce(?3, ''), ?4, coalesce(?5, ''), ?6, ?7 WHERE NOT EXISTS (
    SELECT 1 FROM rules WHERE (cluster, kind, subject, "key") = (coalesce(?1, ''), ?2, coalesce(?3, ''), ?4));
-- @@ reservations_from
SELECT subject FROM rules
WHERE cluster = coalesce(?1, '') AND kind = 'reservation' AND "key" = 'Start' AND CAST(value AS INTEGER) >= ?2;
-- @@ delete_reservation
DELETE FROM rules WHERE cluster = coalesce(?1, '') AND kind = 'reservation' AND subject = ?2;
