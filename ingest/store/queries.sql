-- @@ begin_reading
BEGIN;
-- @@ begin_writing
-- The rollback journal stays, as WAL fails on network file systems.
PRAGMA page_size = 16384;
PRAGMA cache_size = -16384;
BEGIN IMMEDIATE;
-- @@ commit
COMMIT;
-- @@ identity
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version;
-- @@ summary
SELECT jobs, last_time, ingests FROM summary;
-- @@ update_summary
UPDATE summary SET jobs = jobs + ?1, last_time = ?2, ingests = ingests + 1;
-- @@ add_source
INSERT INTO sources
SELECT ingests, CAST(strftime('%s', 'now') AS INTEGER), ?1, ?2, ?3, ?4, ?5, ?6 FROM summary;
-- @@ rejected_rows
SELECT total(rejected_rows) FROM sources;
-- @@ job_formats
SELECT DISTINCT format FROM sources WHERE job_rows > 0 ORDER BY format;
-- @@ select_range
SELECT {{columns}} FROM records WHERE key >= ?1 AND key < ?2 ORDER BY key;
-- @@ select_survivors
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
INSERT INTO records (key, last_time, {{columns}}) VALUES (?, ?, {{marks}});
-- @@ all_ids
SELECT submit, CAST(id AS INTEGER), raw_id FROM records WHERE submit IS NOT NULL;
-- @@ asked_until
-- With no name, as when the controller is down, it could be any of them.
SELECT min(asked_until) FROM clusters WHERE name = ?1 OR ?1 = '';
-- @@ cluster_last_time
SELECT max(last_time) FROM records WHERE cluster = ?1 OR cluster IS NULL OR ?1 = '';
-- @@ live_ids
SELECT coalesce(raw_id, CAST(id AS INTEGER)) AS number FROM records INDEXED BY live_records
WHERE last_time IS NULL AND (cluster = ?1 OR cluster IS NULL OR ?1 = '')
    AND state IN ('PENDING', 'RUNNING', 'SUSPENDED') AND number > 0 AND number < 4294967294;
-- @@ record_asking
INSERT OR REPLACE INTO clusters VALUES (?1, ?2);
-- @@ select_site
SELECT {{columns}} FROM {{table}} {{where}};
-- @@ delete_site
DELETE FROM {{table}} {{where}};
-- @@ insert_site
INSERT INTO {{table}} ({{columns}}) VALUES ({{marks}});
-- @@ within_span
WHERE time BETWEEN ?1 AND ?2 OR time IS NULL
