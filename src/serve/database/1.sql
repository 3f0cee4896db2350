-- A released migration is never edited: add another. Times are seconds since 1970.

-- What has been heard of each pull request.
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
CREATE INDEX pulls_by_age ON pulls (heard);

CREATE TABLE leases (
    name TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires BIGINT NOT NULL
);

-- Here and below, a repository is named with its forge's host.
CREATE TABLE shelves (
    repository TEXT NOT NULL,
    shelf TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    written BIGINT NOT NULL,
    PRIMARY KEY (repository, shelf, name)
);
CREATE INDEX shelves_by_age ON shelves (written);

CREATE TABLE spending (
    repository TEXT NOT NULL,
    day BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (repository, day)
);

-- No delivery can have been lost before this.
CREATE TABLE service (founded BIGINT NOT NULL);
INSERT INTO service VALUES (unixepoch());
