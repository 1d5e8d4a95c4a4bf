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
-- @@ update_summary
UPDATE summary SET jobs = ?1, last_time = ?2, ingests = ingests + 1;
-- @@ add_source
INSERT INTO sources
SELECT ingests, CAST(strftime('%s', 'now') AS INTEGER), ?1, ?2, ?3, ?4, ?5, ?6 FROM summary;
-- @@ rejected_rows
SELECT total(rejected_rows) FROM sources;
-- @@ job_formats
SELECT DISTINCT format FROM sources WHERE job_rows > 0 AND format != ?1 ORDER BY format;
-- @@ select_range
SELECT {{columns}} FROM records WHERE key >= ?1 AND key < ?2 ORDER BY key;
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
SELECT coalesce(raw_id, CAST(id AS INTEGER)) AS number FROM records INDEXED BY live_records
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
