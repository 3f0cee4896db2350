-- SQLite has this built in. With it, one statement serves both, and all machines read one clock.
CREATE FUNCTION unixepoch() RETURNS BIGINT LANGUAGE sql STABLE
    AS 'SELECT floor(extract(epoch FROM statement_timestamp()))::BIGINT';

