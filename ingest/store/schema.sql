-- The store's schema, which schema.c applies. docs/store.md explains each column.
-- Observed facts only; NULL is "not in the log". Times are seconds since 1970 in UTC.

-- @@ create
-- key is submit * 10^8 + the job's place in that second, so a window is a range of keys.
-- last_time is NULL while a job is pending or running. Each field's column is added afterwards.
CREATE TABLE records (key INTEGER PRIMARY KEY, last_time INTEGER);

CREATE TABLE summary (jobs INTEGER NOT NULL, last_time INTEGER, ingests INTEGER NOT NULL);
INSERT INTO summary VALUES (0, NULL, 0);

CREATE TABLE sources (
    ingest INTEGER NOT NULL, ingested_at INTEGER NOT NULL, name TEXT, format TEXT, bytes INTEGER,
    job_rows INTEGER, step_rows INTEGER, rejected_rows INTEGER
);

-- How far `ingest --sacct` has asked each cluster, without a gap.
CREATE TABLE clusters (name TEXT PRIMARY KEY, asked_until INTEGER);

-- @@ add_rules
-- A rule held over [seen, until); until is NULL while it holds. An unknown cluster is ''.
CREATE TABLE rules (
    cluster TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL, "key" TEXT NOT NULL,
    value TEXT NOT NULL, seen NUMERIC NOT NULL, until NUMERIC,
    PRIMARY KEY (cluster, kind, subject, "key", seen)
) WITHOUT ROWID;

-- The date of every dated dump, also of one that changed nothing, as an earlier one may yet be added.
CREATE TABLE snapshots (
    cluster TEXT NOT NULL, kind TEXT NOT NULL, seen NUMERIC NOT NULL, PRIMARY KEY (cluster, kind, seen)
) WITHOUT ROWID;

DROP TABLE IF EXISTS options;

-- @@ add_table
CREATE TABLE {{table}} ("{{column}}" {{type}});

-- @@ add_column
ALTER TABLE {{table}} ADD COLUMN "{{column}}" {{type}};

-- @@ finish
-- Runs once all the columns are there, on a new store and on an older one alike.
PRAGMA application_id = {{id}};
PRAGMA user_version = {{version}};

-- The few jobs that a window can meet long after their submission.
CREATE INDEX IF NOT EXISTS long_records ON records (last_time) WHERE last_time - submit > 604800;
CREATE INDEX IF NOT EXISTS live_records ON records (submit) WHERE last_time IS NULL;
-- For `qwatt job`. An array's tasks have raw ids of their own.
CREATE INDEX IF NOT EXISTS records_by_id ON records (coalesce(CAST(id AS INTEGER), raw_id));
CREATE INDEX IF NOT EXISTS tasks_by_raw_id ON records (raw_id) WHERE raw_id != CAST(id AS INTEGER);
CREATE INDEX IF NOT EXISTS gpu_samples_by_time ON gpu_samples (time);
CREATE INDEX IF NOT EXISTS power_samples_by_time ON power_samples (time);

DROP VIEW IF EXISTS jobs;
CREATE VIEW jobs AS
SELECT coalesce(id, raw_id) AS job_id, cluster, user, account, partition, qos, name, state, exit_code,
    datetime(submit, 'unixepoch') AS submit,
    datetime(eligible, 'unixepoch') AS eligible,
    datetime(start, 'unixepoch') AS start,
    datetime(coalesce("end", CASE WHEN last_time THEN start + elapsed_s + coalesce(suspended_s, 0) END),
             'unixepoch') AS "end",
    CASE WHEN ran AND coalesce(start - coalesce(eligible, submit), wait_s) >= 0
         THEN coalesce(start - coalesce(eligible, submit), wait_s) END AS wait_s,
    coalesce(elapsed_s, "end" - start - coalesce(suspended_s, 0)) AS elapsed_s,
    timelimit_s, priority,
    coalesce(nodes, nodes_req) AS nodes, node_list,
    coalesce(cpus, cpus_req) AS cpus,
    coalesce(gpus, gpus_req) AS gpus, gpu_type,
    coalesce(mem_bytes, mem_req_bytes) AS mem_bytes,
    nullif(cpu_used_s, 0) AS cpu_used_s,
    energy_reported_j, key
FROM records;

DROP VIEW IF EXISTS options;
CREATE VIEW options AS
SELECT CASE kind WHEN 'partition' THEN 'partition.' || subject || '.' ELSE '' END || "key" AS "key",
    nullif(cluster, '') AS cluster, value,
    (SELECT max(seen) FROM snapshots AS s WHERE s.cluster = r.cluster AND s.kind = r.kind
        AND (r.until IS NULL OR s.seen < r.until)) AS seen
FROM rules AS r WHERE kind IN ('config', 'partition', 'header');

DROP VIEW IF EXISTS steps;
CREATE VIEW steps AS
SELECT key, job_id,
    CASE json_extract(step, '$[0]') WHEN -1 THEN 'batch' WHEN -2 THEN 'extern'
         WHEN -3 THEN 'interactive' ELSE json_extract(step, '$[0]') END AS step,
    json_extract(step, '$[2]') AS tasks,
    json_extract(step, '$[3]') AS cpu_used_s,
    json_extract(step, '$[4]') AS max_rss_bytes,
    json_extract(step, '$[5]') AS mem_bytes,
    json_extract(step, '$[6]') AS energy_j,
    json_extract(step, '$[7]') AS usage_cpu_s,
    json_extract(step, '$[8]') AS gpu_util_percent,
    json_extract(step, '$[9]') AS gpu_mem_bytes
FROM (SELECT records.key AS key, coalesce(records.id, raw_id) AS job_id, each.value AS step
      FROM records, json_each(records.steps) AS each);
