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
