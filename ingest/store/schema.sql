-- Version 1 of the store. docs/store.md explains each column.
PRAGMA application_id = 1364672852;
PRAGMA user_version = 1;

-- Observed facts only; NULL is "not in the log". Times are seconds since 1970 in UTC.
CREATE TABLE records (
    -- submit * 10^8 + the job's place in that second, so a window is a range of keys.
    key INTEGER PRIMARY KEY,
    last_time INTEGER,
    id TEXT, raw_id INTEGER, cluster TEXT, user TEXT, account TEXT, partition TEXT, qos TEXT,
    name TEXT, priority NUMERIC, submit INTEGER, eligible INTEGER, start INTEGER,
    timelimit_s NUMERIC, cpus_req INTEGER, nodes_req INTEGER, gpus_req INTEGER,
    mem_req_bytes INTEGER, cpus INTEGER, nodes INTEGER, gpus INTEGER, mem_bytes INTEGER,
    gpu_type TEXT, node_list TEXT, reason TEXT, flags TEXT, reservation TEXT, constraints TEXT,
    comment TEXT, interactive INTEGER, state TEXT, ran INTEGER, exit_code TEXT, tasks INTEGER,
    "end" INTEGER, wait_s NUMERIC, elapsed_s NUMERIC, suspended_s NUMERIC, cpu_alloc_s NUMERIC,
    cpu_used_s NUMERIC, mem_used_bytes INTEGER, energy_reported_j NUMERIC, position INTEGER,
    rough INTEGER NOT NULL DEFAULT 0, borrowed INTEGER NOT NULL DEFAULT 0,
    steps TEXT
);

-- The few jobs that a window can meet long after their submission. last_time is NULL while a job
-- is pending or running.
CREATE INDEX long_records ON records (last_time) WHERE last_time - submit > 604800;
CREATE INDEX live_records ON records (submit) WHERE last_time IS NULL;

CREATE TABLE summary (jobs INTEGER NOT NULL, last_time INTEGER, ingests INTEGER NOT NULL);
INSERT INTO summary VALUES (0, NULL, 0);

CREATE TABLE sources (
    ingest INTEGER NOT NULL, ingested_at INTEGER NOT NULL, name TEXT, format TEXT, bytes INTEGER,
    job_rows INTEGER, step_rows INTEGER, rejected_rows INTEGER
);

-- How far `ingest --sacct` has asked each cluster, without a gap.
CREATE TABLE clusters (name TEXT PRIMARY KEY, asked_until INTEGER);

-- Every distinct description, with when it was last seen to hold; 0 if it bore no date.
CREATE TABLE nodes (
    name TEXT, cluster TEXT, cpus INTEGER, gpus INTEGER, mem_bytes INTEGER, gpu_kinds TEXT,
    cores INTEGER, sockets INTEGER, weight INTEGER, features TEXT, seen INTEGER
);
CREATE TABLE partitions (
    name TEXT, cluster TEXT, max_time_s INTEGER, default_time_s INTEGER, priority_tier INTEGER,
    priority_job_factor INTEGER, default_mem_per_cpu_bytes INTEGER, is_default INTEGER,
    "exclusive" INTEGER, nodes TEXT, seen INTEGER
);
CREATE TABLE options ("key" TEXT, cluster TEXT, value TEXT, seen INTEGER);
CREATE TABLE outages (node TEXT, "from" INTEGER, cluster TEXT, "to" INTEGER, state TEXT, reason TEXT);

CREATE TABLE gpu_samples (
    time NUMERIC, node TEXT, "index" INTEGER, util NUMERIC, mem_used_bytes INTEGER,
    mem_total_bytes INTEGER
);
CREATE INDEX gpu_samples_by_time ON gpu_samples (time);
CREATE TABLE gpu_summaries (
    job_id TEXT, cluster TEXT, util NUMERIC, mem_used_bytes INTEGER, mem_total_bytes INTEGER
);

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
