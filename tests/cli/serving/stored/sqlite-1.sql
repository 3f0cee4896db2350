-- Version 1, as `sqlite3 .dump` gave it. What would be pruned by now is dated 2100.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE peerage_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO peerage_migrations VALUES(1,'peerage','2026-12-26 08:41:27',1,X'cca8bbda31905e3f2e86672e376cedba40a80bca5ed5de74aa96ccd70cdc238dc001d23b24a1b948e6efa01e2eb7b9aa',3955372);
CREATE TABLE pulls (
    forge TEXT NOT NULL,
    repository TEXT NOT NULL,
    number BIGINT NOT NULL,
    -- Counts its changes, so that a job can tell whether a later one takes its place.
    changes BIGINT NOT NULL DEFAULT 0,
    -- The head that a job was queued for or reviewed. The sweep looks for any other.
    head TEXT,
    -- The last comment whose command was obeyed.
    command BIGINT NOT NULL DEFAULT 0,
    heard BIGINT NOT NULL,
    PRIMARY KEY (forge, repository, number)
);
INSERT INTO pulls VALUES('GitHub','acme/widgets',2,0,NULL,0,4102444800);
INSERT INTO pulls VALUES('GitHub','acme/widgets',1,1,NULL,0,4102444800);
CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires BIGINT NOT NULL
);
INSERT INTO leases VALUES('sweep','2ba026eccaa0be91',1700000900);
CREATE TABLE shelves (
    repository TEXT NOT NULL,
    shelf TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    written BIGINT NOT NULL,
    PRIMARY KEY (repository, shelf, name)
);
CREATE TABLE spending (
    repository TEXT NOT NULL,
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (repository, day)
);
CREATE TABLE service (founded BIGINT NOT NULL);
INSERT INTO service VALUES(1700000000);
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations VALUES(20220530084123,'jobs workers','2026-12-26 08:41:27',1,X'b19ec23f8b3cc6bf58cf007de25caf8e1dc56c4d2f859eb16e5705a3d7daf7c7617488febca4176711315af15db30cc6',1590369);
INSERT INTO _sqlx_migrations VALUES(20250313213411,'add job priority','2026-12-26 08:41:27',1,X'9835686824b5d2c0d731251db2abe438385f4b0c9b1394d80e232cb3c07e9fe9c968e3907312bc96847431907870f583',1388420);
INSERT INTO _sqlx_migrations VALUES(20251013233016,'stats indexes','2026-12-26 08:41:27',1,X'f35935a093cba646f77d20a11fc49f5ddfc513747e33ae7bd17b6312536e4ba685a6196e1d7cba5ec19af540ada41b06',1331315);
INSERT INTO _sqlx_migrations VALUES(20251017150712,'rename last error','2026-12-26 08:41:27',1,X'a7330edf1c6d2e41491a2d60e0cc23482e1db8dd26f490937ba1c73059205a1ff285b9044e1b7fc8b5abd1e0cdd6e4a0',2616130);
INSERT INTO _sqlx_migrations VALUES(20251017162501,'worker started at','2026-12-26 08:41:27',1,X'5a7728698fe2e0d252b2c5d463f94a19bb1732dfac113e5119dfb91ee71a7de208bd56d535418c9e6a59e58caecabc4f',3003654);
INSERT INTO _sqlx_migrations VALUES(20251018162501,'metadata','2026-12-26 08:41:27',1,X'93d306ba6e3197ee989f8055331770e9124dd89e0550d57227ff3f1a721d0aece2e961a61a288f7bddf665f819a85d4d',1181362);
INSERT INTO _sqlx_migrations VALUES(20251018164941,'move to bytes','2026-12-26 08:41:27',1,X'f8a0946bc4deaec4af175cd2d8e797c93e56024d6c09d4878d30270601e161dc2c36c171f4f4895e2a43b63672596fb3',5684842);
INSERT INTO _sqlx_migrations VALUES(20260506101935,'idempotency key','2026-12-26 08:41:27',1,X'6952899955188ad49c73728e3a38673701e6865d4701cf5646d54e6b89e668c63dc2b3c032060557d1682688bb582890',1228592);
INSERT INTO _sqlx_migrations VALUES(20260726081359,'add fetch next indices','2026-12-26 08:41:27',1,X'fbc86be95fcb5041f9282274bc2a4c69bb07315271d7389efc508eba5f14ed7079ff2d08f62423aa70bf0bcec30ec4cf',959083);
INSERT INTO _sqlx_migrations VALUES(20260803223031,'add lock indices','2026-12-26 08:41:27',1,X'828c9c27b34a398f2c45a91f4b0c04e56956a36ffc2ef57156d1b9d07441c899c510bc62ac046149674a23ca99155a10',741139);
INSERT INTO _sqlx_migrations VALUES(20260804103122,'drop unneeded indices','2026-12-26 08:41:27',1,X'9148867e3e96ad9dc30083c465ae061ac20e05b20303dd7585fae574fa27a5199b52d178a26314449e562b1cf26ceeb8',1049367);
CREATE TABLE Workers (
    id TEXT NOT NULL UNIQUE,
    worker_type TEXT NOT NULL,
    storage_name TEXT NOT NULL,
    layers TEXT,
    last_seen INTEGER NOT NULL DEFAULT (strftime('%s', 'now'))
, started_at INTEGER);
INSERT INTO Workers VALUES('81c251ac11962c7f','peerage.v1','SqliteStorage',NULL,1700000000,1700000000);
CREATE TABLE Jobs (
    job BLOB NOT NULL,
    id TEXT NOT NULL UNIQUE,
    job_type TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'Pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    max_attempts INTEGER NOT NULL DEFAULT 25,
    run_at INTEGER NOT NULL DEFAULT (strftime('%s', 'now')),
    last_result TEXT,
    lock_at INTEGER,
    lock_by TEXT,
    done_at INTEGER,
    priority INTEGER NOT NULL DEFAULT 0,
    metadata TEXT, idempotency_key TEXT,
    PRIMARY KEY(id),
    FOREIGN KEY(lock_by) REFERENCES Workers(id)
);
INSERT INTO Jobs VALUES(CAST('{"pull":{"forge":"github","repository":"acme/widgets","number":2},"cue":{"command":{"login":"maintainer","comment":9}},"changes":0}' AS BLOB),'01MARR65ACDZW5RAY6DXCDYVWT','peerage.v1','Failed',8,8,1700000000,'{"Err":"cannot reach the forge"}',1700000000,'81c251ac11962c7f',4102444800,0,'{}',NULL);
INSERT INTO Jobs VALUES(CAST('{"pull":{"forge":"github","repository":"acme/widgets","number":1},"cue":{"change":{"head":null}},"changes":1}' AS BLOB),'01MARR65YATGMTN1KAPR2Y66BR','peerage.v1','Pending',0,8,1700000000,NULL,NULL,NULL,NULL,0,'{}',NULL);
CREATE INDEX pulls_by_age ON pulls (heard);
CREATE INDEX shelves_by_age ON shelves (written);
CREATE INDEX Idx ON Workers(id);
CREATE INDEX WTIdx ON Workers(worker_type);
CREATE INDEX LSIdx ON Workers(last_seen);
CREATE INDEX LIdx ON Jobs(lock_by);
CREATE INDEX idx_jobs_job_type_status_run_at ON Jobs(job_type, status, run_at);
CREATE INDEX idx_jobs_status_run_at ON Jobs(status, run_at);
CREATE INDEX idx_jobs_completed_done_at ON Jobs(status, done_at, run_at)
WHERE
    status IN ('Done', 'Failed', 'Killed')
    AND done_at IS NOT NULL;
CREATE INDEX idx_jobs_running ON Jobs(run_at)
WHERE
    status = 'Running';
CREATE UNIQUE INDEX idx_jobs_idempotency_key ON Jobs(job_type, idempotency_key);
CREATE INDEX idx_jobs_pending ON Jobs (job_type, priority DESC, run_at ASC, id ASC)
WHERE
    status = 'Pending'
    AND lock_by IS NULL;
CREATE INDEX idx_jobs_failed ON Jobs (job_type, priority DESC, run_at ASC, id ASC)
WHERE
    status = 'Failed'
    AND attempts < max_attempts;
CREATE INDEX idx_jobs_claimable ON Jobs(status, attempts)
WHERE
    status IN ('Queued', 'Pending', 'Failed');
COMMIT;
