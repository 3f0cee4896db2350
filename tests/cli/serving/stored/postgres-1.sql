-- Version 1, as `pg_dump --inserts` gave it without the queue's schema. What would be pruned by now is dated 2100.
CREATE FUNCTION public.unixepoch() RETURNS bigint
    LANGUAGE sql STABLE
    AS $$SELECT floor(extract(epoch FROM statement_timestamp()))::BIGINT$$;
CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.peerage_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.pulls (
    forge text NOT NULL,
    repository text NOT NULL,
    number bigint NOT NULL,
    changes bigint DEFAULT 0 NOT NULL,
    head text,
    command bigint DEFAULT 0 NOT NULL,
    heard bigint NOT NULL
);
CREATE TABLE public.service (
    founded bigint NOT NULL
);
CREATE TABLE public.shelves (
    repository text NOT NULL,
    shelf text NOT NULL,
    name text NOT NULL,
    value text NOT NULL,
    written bigint NOT NULL
);
CREATE TABLE public.spending (
    repository text NOT NULL,
    day bigint NOT NULL,
    tokens bigint NOT NULL
);
INSERT INTO public.leases VALUES ('sweep', 'cc054a77d39ba207', 1700000900);
INSERT INTO public.peerage_migrations VALUES (1, 'peerage', '2026-12-26 08:41:29.603452+00', true, '\x772c9358aa265b608c322602914595d09c56decd58cfbc85c5aa5dd49647701410529018ae71ac7938ae40ae5bf4a177', 15204220);
INSERT INTO public.pulls VALUES ('GitHub', 'acme/widgets', 2, 0, NULL, 0, 4102444800);
INSERT INTO public.pulls VALUES ('GitHub', 'acme/widgets', 1, 1, NULL, 0, 4102444800);
INSERT INTO public.service VALUES (1700000000);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.peerage_migrations
    ADD CONSTRAINT peerage_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.pulls
    ADD CONSTRAINT pulls_pkey PRIMARY KEY (forge, repository, number);
ALTER TABLE ONLY public.shelves
    ADD CONSTRAINT shelves_pkey PRIMARY KEY (repository, shelf, name);
ALTER TABLE ONLY public.spending
    ADD CONSTRAINT spending_pkey PRIMARY KEY (repository, day);
CREATE INDEX pulls_by_age ON public.pulls USING btree (heard);
CREATE INDEX shelves_by_age ON public.shelves USING btree (written);
