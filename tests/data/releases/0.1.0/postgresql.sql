--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: auth_addresses; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_addresses (
    user_id bigint NOT NULL,
    address text NOT NULL,
    generation bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: auth_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_events (
    id bigint NOT NULL,
    at bigint NOT NULL,
    event text NOT NULL,
    email text,
    address text,
    detail text
);


--
-- Name: auth_events_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.auth_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: auth_link_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_link_requests (
    id bigint NOT NULL,
    purpose bigint NOT NULL,
    email text NOT NULL,
    language text NOT NULL,
    address text NOT NULL
);


--
-- Name: auth_link_requests_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.auth_link_requests ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_link_requests_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: auth_recovery_codes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_recovery_codes (
    user_id bigint NOT NULL,
    code_hash text NOT NULL
);


--
-- Name: auth_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_sessions (
    token_hash text NOT NULL,
    user_id bigint NOT NULL,
    generation bigint NOT NULL,
    created_at bigint NOT NULL,
    used_at bigint NOT NULL,
    address text NOT NULL,
    agent text NOT NULL,
    totp_pending text,
    totp_pending_until bigint
);


--
-- Name: auth_tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_tokens (
    token_hash text NOT NULL,
    purpose bigint NOT NULL,
    email text NOT NULL,
    user_id bigint NOT NULL,
    generation bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: auth_users; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_users (
    id bigint NOT NULL,
    email text NOT NULL,
    password_hash text NOT NULL,
    features text NOT NULL,
    created_at bigint NOT NULL,
    generation bigint DEFAULT 1 NOT NULL,
    disabled bigint DEFAULT 0 NOT NULL,
    unlocks bigint DEFAULT 0 NOT NULL,
    totp_secret text,
    totp_step bigint DEFAULT 0 NOT NULL
);


--
-- Name: auth_users_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.auth_users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: mail_outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.mail_outbox (
    id bigint NOT NULL,
    message text NOT NULL,
    queued_at bigint NOT NULL,
    due_at bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL
);


--
-- Name: mail_outbox_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.mail_outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.mail_outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: notes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.notes (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    title text NOT NULL,
    body text NOT NULL
);


--
-- Name: notes_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.notes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: sf_facts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_facts (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: sf_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_migrations (
    module text NOT NULL,
    name text NOT NULL
);


--
-- Data for Name: auth_addresses; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_addresses VALUES (1, '2001:db8:1::/64', 1, 1800825623000);


--
-- Data for Name: auth_events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (1, 1798233623000, 'user-added', 'ada@example.com', NULL, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (2, 1798233623000, 'feature-granted', 'ada@example.com', NULL, 'admin');
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (3, 1798233623000, 'user-added', 'bob@example.com', NULL, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (4, 1798233623000, 'login', 'ada@example.com', '2001:db8:1::/64', 'password');
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (5, 1798233623000, '2fa-on', 'ada@example.com', '2001:db8:1::/64', NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (6, 1798233623000, 'reset-asked', 'ada@example.com', '2001:db8:2::/64', NULL);


--
-- Data for Name: auth_link_requests; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_link_requests OVERRIDING SYSTEM VALUE VALUES (2, 0, 'bob@example.com', 'en', '2001:db8:3::/64');


--
-- Data for Name: auth_recovery_codes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_recovery_codes VALUES (1, '0ba780ba44863962344e2c0f2123c905fb6b5eb882b06bfc6ac7e09faa5c119e');
INSERT INTO public.auth_recovery_codes VALUES (1, '1794dc904cc549aeb326d89e682b44813a91b46d8f90ab59cb8d2b31b71b86e3');
INSERT INTO public.auth_recovery_codes VALUES (1, '601e4f318efe1fa2b20e7cfc97b8555890c59997351501f10c07f24a68bce383');
INSERT INTO public.auth_recovery_codes VALUES (1, 'a7d34e73321821246906c5161cca21784d95aa3e9e5f6d3578895addf81c12b6');
INSERT INTO public.auth_recovery_codes VALUES (1, '5b916852a21d3a1b50bf95eb685533b521f473cf0121dce0beb0505c3d347853');
INSERT INTO public.auth_recovery_codes VALUES (1, '2d50006e4f85a27401c2da60f433d61db9e71a6fbf04a83c61c3993317799650');
INSERT INTO public.auth_recovery_codes VALUES (1, '25b867a44130e062efc5161a62ef9fb142c3b560fd95c64b5f2ccb58aa18696f');
INSERT INTO public.auth_recovery_codes VALUES (1, '83534049eaa409ba4517b12c93340ed481699f04283dd8b2b20b9c6053948db5');
INSERT INTO public.auth_recovery_codes VALUES (1, '22ada65aac580c2409768abd0e1e6c20075ac610c27f401ebbc61966ae18fd10');
INSERT INTO public.auth_recovery_codes VALUES (1, '365f799ce18f3fd3c3049fe553fa82831de8823cb62c57b5a3696fd74714fccf');


--
-- Data for Name: auth_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_sessions VALUES ('0c320f024afd246959a2bff190ed9f2d28924051ee8f96929c8cc07ef26a562c', 1, 1, 1798233623000, 1798233623000, '2001:db8:1::/64', '', NULL, 1798234523000);


--
-- Data for Name: auth_tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_tokens VALUES ('7357b73c4f2866d54b05f90a381209ebf4022ac23e4610cb9bf4638dfd06f3f3', 0, 'ada@example.com', 1, 1, 1798234523000);


--
-- Data for Name: auth_users; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (2, 'bob@example.com', '$argon2id$v=19$m=19456,t=2,p=1$l6tHiXPoCNJn7tDdlRWDsw$LFL2/Wos9nkqeG7bZPueKTisKhTxnZyJ2O9iaKRIz9w', '', 1798233623000, 1, 0, 0, NULL, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (1, 'ada@example.com', '$argon2id$v=19$m=19456,t=2,p=1$rUcoKv2PpMheTf+wEuny+A$fSJOsbMz7qTEaqDIriZnT3Q4BSg8xs6rwFLJ2lNjdww', 'admin', 1798233623000, 1, 0, 0, 'DPkF0HBT6uQkCccrKjQszXnKRWFLR1AFlMEIRJPqR0Wq36Qi2xCe9lpFuJvck5HromhQoMaRT9NN5qXv', 59941120);


--
-- Data for Name: mail_outbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.mail_outbox OVERRIDING SYSTEM VALUE VALUES (1, 'gi1mizwAKL5qfFBnTUOts3ri1tYwPmoc-QSVZlyXkASufCeZRGyFKrxPmL7QCuQfavIa1ttQujbimkTivV8jyRBoz37OW8UzRsMPPazJJ_TiA0yPR8AUvXVb5gD6_8jseJ8Rxis1tUDtDDf4jrhMnvkRpnhmWfJEIt5McdCTWMqV6MxKq04gvDM2JDmotq_7fDX_VtAP3Aoru8aP-asazMOv7KC5XSa1h3qYQnJQQu-Hlw3CRuDJHAbbLFlG3tnbgCOw0JYWt9Ci9WpvUK0kPYGU1T0Zk4gkSdxk5aTOmgFWBVrjBXiC_Vl0-ZDbE-TpSxQEZ9OtrsGpoG3R33dIN3nh_xNLo4fownCBTm9TGf-mrEw4seeHrkkgpsLhwmja6obR07B7nKsyPwPhhiRV2KK6mlct1su7uoOJ7CpHOIhVeS5EZq4iCBErjEmRWHW-b8LLm5bqYbxivCiDgEjJqVkavw1-jiHpIlHm53wCS7K86tN3I5c634WQvexNfCJ9z2tGNI-02Qs', 1798233623000, 0, 0);


--
-- Data for Name: notes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (1, 1, 'Łódź', 'Kept');


--
-- Data for Name: sf_facts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_facts VALUES ('secret', 'yekKoU3vEpN29623w5458G4dGXkgInbpJXCNlvmIO90');


--
-- Data for Name: sf_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_migrations VALUES ('steadfast', '001-facts');
INSERT INTO public.sf_migrations VALUES ('mail', '001-outbox');
INSERT INTO public.sf_migrations VALUES ('auth', '001-accounts');
INSERT INTO public.sf_migrations VALUES ('auth', '002-proofs');
INSERT INTO public.sf_migrations VALUES ('sample', '001-notes');


--
-- Name: auth_events_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.auth_events_id_seq', 6, true);


--
-- Name: auth_link_requests_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.auth_link_requests_id_seq', 2, true);


--
-- Name: auth_users_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.auth_users_id_seq', 2, true);


--
-- Name: mail_outbox_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.mail_outbox_id_seq', 1, true);


--
-- Name: notes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.notes_id_seq', 1, true);


--
-- Name: auth_addresses auth_addresses_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_pkey PRIMARY KEY (user_id, address);


--
-- Name: auth_events auth_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_events
    ADD CONSTRAINT auth_events_pkey PRIMARY KEY (id);


--
-- Name: auth_link_requests auth_link_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_link_requests
    ADD CONSTRAINT auth_link_requests_pkey PRIMARY KEY (id);


--
-- Name: auth_recovery_codes auth_recovery_codes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_recovery_codes
    ADD CONSTRAINT auth_recovery_codes_pkey PRIMARY KEY (user_id, code_hash);


--
-- Name: auth_sessions auth_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_sessions
    ADD CONSTRAINT auth_sessions_pkey PRIMARY KEY (token_hash);


--
-- Name: auth_tokens auth_tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_tokens
    ADD CONSTRAINT auth_tokens_pkey PRIMARY KEY (token_hash);


--
-- Name: auth_users auth_users_email_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_users
    ADD CONSTRAINT auth_users_email_key UNIQUE (email);


--
-- Name: auth_users auth_users_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_users
    ADD CONSTRAINT auth_users_pkey PRIMARY KEY (id);


--
-- Name: mail_outbox mail_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.mail_outbox
    ADD CONSTRAINT mail_outbox_pkey PRIMARY KEY (id);


--
-- Name: notes notes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);


--
-- Name: sf_facts sf_facts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_facts
    ADD CONSTRAINT sf_facts_pkey PRIMARY KEY (name);


--
-- Name: sf_migrations sf_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_migrations
    ADD CONSTRAINT sf_migrations_pkey PRIMARY KEY (module, name);


--
-- Name: auth_addresses_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_addresses_by_expiry ON public.auth_addresses USING btree (expires_at);


--
-- Name: auth_events_by_email; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_events_by_email ON public.auth_events USING btree (email, id);


--
-- Name: auth_events_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_events_by_time ON public.auth_events USING btree (at);


--
-- Name: auth_sessions_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_sessions_by_age ON public.auth_sessions USING btree (created_at);


--
-- Name: auth_sessions_by_use; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_sessions_by_use ON public.auth_sessions USING btree (used_at);


--
-- Name: auth_sessions_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_sessions_by_user ON public.auth_sessions USING btree (user_id);


--
-- Name: auth_tokens_by_email; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_tokens_by_email ON public.auth_tokens USING btree (email);


--
-- Name: auth_tokens_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX auth_tokens_by_expiry ON public.auth_tokens USING btree (expires_at);


--
-- Name: mail_outbox_by_turn; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX mail_outbox_by_turn ON public.mail_outbox USING btree (due_at, id);


--
-- Name: notes_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX notes_by_user ON public.notes USING btree (user_id, id);


--
-- Name: auth_addresses auth_addresses_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_recovery_codes auth_recovery_codes_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_recovery_codes
    ADD CONSTRAINT auth_recovery_codes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_sessions auth_sessions_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_sessions
    ADD CONSTRAINT auth_sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: notes notes_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


