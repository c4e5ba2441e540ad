--
-- PostgreSQL database dump
--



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
-- Name: auth_api_keys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_api_keys (
    digest text NOT NULL,
    id text NOT NULL,
    user_id bigint NOT NULL,
    generation bigint NOT NULL,
    name text NOT NULL,
    features text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    used_at bigint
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
    detail text,
    user_id bigint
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
-- Name: auth_held_notices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_held_notices (
    email text NOT NULL,
    event text NOT NULL,
    language text,
    times bigint NOT NULL,
    first_at bigint NOT NULL
);


--
-- Name: auth_identities; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_identities (
    issuer text NOT NULL,
    subject text NOT NULL,
    id text NOT NULL,
    user_id bigint NOT NULL,
    email text,
    created_at bigint NOT NULL
);


--
-- Name: auth_notice_devices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_notice_devices (
    user_id bigint NOT NULL,
    mark text NOT NULL,
    generation bigint NOT NULL,
    language text NOT NULL,
    seen_at bigint NOT NULL
);


--
-- Name: auth_passkey_spent_challenges; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_passkey_spent_challenges (
    digest text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: auth_passkeys; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_passkeys (
    id text NOT NULL,
    user_id bigint NOT NULL,
    credential_id text NOT NULL,
    user_handle text NOT NULL,
    public_key text NOT NULL,
    sign_count bigint NOT NULL,
    name text NOT NULL,
    created_at bigint NOT NULL,
    used_at bigint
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
    totp_pending_until bigint,
    confirmed_at bigint,
    factor_at bigint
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
    expires_at bigint NOT NULL,
    language text,
    next_path text,
    data text
);


--
-- Name: auth_unsaved_codes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.auth_unsaved_codes (
    user_id bigint NOT NULL,
    session_hash text NOT NULL,
    codes text NOT NULL,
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
    totp_step bigint DEFAULT 0 NOT NULL,
    legacy_email text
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
-- Name: files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.files (
    id bigint NOT NULL,
    user_id bigint,
    name text NOT NULL,
    size bigint NOT NULL,
    spared_until bigint NOT NULL
);


--
-- Name: files_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.files ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.files_id_seq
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
-- Name: sample_webhooks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sample_webhooks (
    user_id bigint NOT NULL,
    url text NOT NULL,
    secret text NOT NULL
);


--
-- Name: sf_facts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_facts (
    name text NOT NULL,
    value text NOT NULL
);


--
-- Name: sf_form_drafts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_form_drafts (
    id text NOT NULL,
    owner text NOT NULL,
    expires_at bigint NOT NULL,
    draft text NOT NULL
);


--
-- Name: sf_form_results; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_form_results (
    id text NOT NULL,
    result text,
    expires_at bigint NOT NULL
);


--
-- Name: sf_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_migrations (
    module text NOT NULL,
    name text NOT NULL
);


--
-- Name: sf_queue_days; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_queue_days (
    name text NOT NULL,
    last_at bigint NOT NULL
);


--
-- Name: sf_queue_jobs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_queue_jobs (
    id bigint NOT NULL,
    name text NOT NULL,
    payload text NOT NULL,
    priority bigint DEFAULT 0 NOT NULL,
    added_at bigint NOT NULL,
    due_at bigint,
    running bigint DEFAULT 0 NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    claim bigint DEFAULT 0 NOT NULL,
    cause text
);


--
-- Name: sf_queue_jobs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.sf_queue_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.sf_queue_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: sf_refusals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sf_refusals (
    minute bigint NOT NULL,
    prefix text NOT NULL,
    client text NOT NULL,
    refusals bigint NOT NULL
);


--
-- Data for Name: auth_addresses; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_addresses VALUES (1, '198.51.100.1', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (2, '198.51.100.2', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (5, '2001:db8:1a::/64', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (6, '198.51.100.2', 1, 1800878400000);


--
-- Data for Name: auth_api_keys; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_api_keys VALUES ('77f2385c4dd3ee077e5c35cbeecc13417a999a2681885514dc7573e42e028273', '77f2385c4dd3ee07', 1, 1, 'Key 1', 'admin', 1798286400000, 1829822400000, NULL);
INSERT INTO public.auth_api_keys VALUES ('22a3128523f345b3666d473db3566d304d28df251d1164474fbb077254380b3a', '22a3128523f345b3', 1, 1, 'Key 2', 'admin', 1798286400000, 1829822400000, NULL);
INSERT INTO public.auth_api_keys VALUES ('4543b724e1aa1d446c4455e5a05bc9627c00a197a56e10e5f367a4dacc2d29ae', '4543b724e1aa1d44', 1, 1, 'Key 3', 'admin', 1798286400000, 1829822400000, NULL);


--
-- Data for Name: auth_events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (1, 1798286400000, 'user-added', 'ada@example.com', NULL, NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (2, 1798286400000, 'feature-granted', 'ada@example.com', NULL, 'admin', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (3, 1798286400000, 'login', 'ada@example.com', '198.51.100.1', 'password', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (4, 1798286400000, 'logout', 'ada@example.com', '2001:db8:19::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (5, 1798286400000, 'login', 'ada@example.com', '198.51.100.1', 'password', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (6, 1798286400000, '2fa-on', 'ada@example.com', '198.51.100.1', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (7, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 1', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (8, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 2', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (9, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 3', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (10, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 4', 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (11, 1798286400000, 'user-added', 'bob@example.com', NULL, NULL, 2);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (12, 1798286400000, 'login', 'bob@example.com', '198.51.100.2', 'password', 2);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (13, 1798286400000, 'passkey-added', 'bob@example.com', '198.51.100.2', '2146e8191e0364da', 2);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (14, 1798286400000, 'email-asked', 'bob@example.com', '198.51.100.2', NULL, 2);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (15, 1798286400000, 'user-added', 'carol@example.com', NULL, 'import', 3);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (16, 1798286400000, 'user-added', 'dan@example.com', NULL, NULL, 4);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (17, 1798286400000, 'signup', 'eve@example.com', '2001:db8:1a::/64', NULL, 5);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (18, 1798286400000, 'identity-linked', 'eve@example.com', '2001:db8:1a::/64', 'https://id.example.com', 5);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (19, 1798286400000, 'login', 'eve@example.com', '2001:db8:1a::/64', 'oidc', 5);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (20, 1798286400000, 'user-added', 'fay@example.com', NULL, NULL, 6);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (21, 1798286400000, 'login', 'fay@example.com', '198.51.100.2', 'password', 6);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (22, 1798286400000, 'user-added', 'gus@example.com', NULL, NULL, 7);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (23, 1798286400000, 'user-disabled', 'gus@example.com', NULL, NULL, 7);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (24, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1b::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (25, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1c::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (26, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1d::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (27, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1e::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (28, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1f::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (29, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:20::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (30, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:21::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (31, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:22::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (32, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:23::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (33, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:24::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (34, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:25::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (35, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:26::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (36, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:27::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (37, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:28::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (38, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:29::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (39, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2a::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (40, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2b::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (41, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2c::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (42, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2d::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (43, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2e::/64', NULL, 1);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (44, 1798286400000, 'key-revoked', 'ada@example.com', '198.51.100.1', 'Key 4', 1);


--
-- Data for Name: auth_held_notices; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_held_notices VALUES ('ada@example.com', 'key-created', 'en', 1, 1798286400000);


--
-- Data for Name: auth_identities; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_identities VALUES ('https://id.example.com', '7', '673d285cdb805ef0', 5, 'eve@example.com', 1798286400000);


--
-- Data for Name: auth_notice_devices; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_notice_devices VALUES (1, 'cf158de6eb4507720e0313084500cd8e867fe0a87f36bcea538ad9ddc9468b9d', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (2, 'e42ffb4781d468557bab0ee9b5e4e40c9045fffe308daea32da2f08bf29ce235', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (5, 'e302785192f16e7f198caa55b4954718bb24aebb67758d4d8f2bd415f3f4076b', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (6, 'e42ffb4781d468557bab0ee9b5e4e40c9045fffe308daea32da2f08bf29ce235', 1, 'en', 1798286400000);


--
-- Data for Name: auth_passkey_spent_challenges; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_passkey_spent_challenges VALUES ('051ca663dedc671ca7a60f7d05d6b34794d322e39f1e2676534a6e072ae6c444', 1798287000000);


--
-- Data for Name: auth_passkeys; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_passkeys VALUES ('2146e8191e0364da', 2, 'dGhlIGtleSBvZiBCb2Incw', 'oCQa82rAZJg4O241vOc5IfEz5I9PNybZBkJcS5lqIPg', 'pQECAyYgASFYIPq5Z9RpzpRh-yezJ4YvSwtuzuloRzSD9920HBJVjUEAIlggU_v_HbX8hYmn5XJrAGgoPVauWm7LDfjvZtNtalxx6cg', 5, 'Phone', 1798286400000, NULL);


--
-- Data for Name: auth_recovery_codes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_recovery_codes VALUES (1, 'a3e9ab4fef0365458db95094872681a4c16df2f3624c534cc87c40c24f63a953');
INSERT INTO public.auth_recovery_codes VALUES (1, '4b3a063fb5b740f6dfc6858ef57e3ff359279cbbd1231cf9f34cb585cb105bce');
INSERT INTO public.auth_recovery_codes VALUES (1, '18f5d6e7b62d15cf658c0658958accbf1c554353c7545933f8cb6104b8be28bd');
INSERT INTO public.auth_recovery_codes VALUES (1, '47d28676859cc98bcc12602837c3b506a18e98d59d5592f8b584f0cd8df53deb');
INSERT INTO public.auth_recovery_codes VALUES (1, '59506e6fc8d723cd94329b53afde7dfea5b4cea282e98c2c313b64eb68663ff7');
INSERT INTO public.auth_recovery_codes VALUES (1, 'fe9681e7ed1dd1439ba589a14311c3781fa87d0028b48d651c1a3def3954898b');
INSERT INTO public.auth_recovery_codes VALUES (1, 'f48380e7627a80b12007b58a92dbfc442ecda9671d15663a17c1178abd586fe4');
INSERT INTO public.auth_recovery_codes VALUES (1, '01eae720b8e241b490a57e516c03439a6f72dd099c5c3012947825ebd41fa783');
INSERT INTO public.auth_recovery_codes VALUES (1, '8fed0f5c67b390a29c51d6608f3ce93f17988e39ffbca69e85fe7319343e2120');
INSERT INTO public.auth_recovery_codes VALUES (1, '1a3c3695c1cbce06e03728478e518ec86050b3ce357e905f60c4f314083fc6f4');


--
-- Data for Name: auth_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_sessions VALUES ('4e51ba4e1b9ebaf098866576653d2bec431b34a3a4e58429933d7626c4c58eaf', 1, 1, 1798286400000, 1798286400000, '198.51.100.1', '', NULL, 1798287300000, NULL, NULL);
INSERT INTO public.auth_sessions VALUES ('1afb87fc6023c9aeba96eea150cf7ed498d7c10f09ff2d05887da743e737cea2', 2, 1, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, NULL, NULL);
INSERT INTO public.auth_sessions VALUES ('ecbd9e38392e0cc9d51aaca7431bedc8caf4157c7c3fbab8421591c741b10adb', 5, 1, 1798286400000, 1798286400000, '2001:db8:1a::/64', '', NULL, NULL, NULL, NULL);
INSERT INTO public.auth_sessions VALUES ('817ab0043c131946cdd63fdc05e5a147eb8089ee47f08f067e9ed702f492c3e9', 6, 1, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, NULL, NULL);


--
-- Data for Name: auth_tokens; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_tokens VALUES ('7adc68e14d0163b6def458bb560fd160ecaffbc70ee20efd15eba4c4b8495d22', 10, 'bob@example.com', 2, 1, 1798287300000, 'en', NULL, 'robert@example.com');


--
-- Data for Name: auth_unsaved_codes; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: auth_users; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (1, 'ada@example.com', '$argon2id$v=19$m=19456,t=2,p=1$Z+xH36YcRgUDMLcDMCXkXA$roXV+L/h9wfDDATosCb0jIg9FSforEpOtkqn5GRuqyI', 'admin', 1798286400000, 1, 0, 0, 'tU-IcLrRminfT6os6rwkQWTSMCKTkSq0eNZ8r0UQlYon87UwNcQhYV4hDtIrE1w6jiAaIRfq9Trjpna3', 59942880, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (2, 'bob@example.com', '$argon2id$v=19$m=19456,t=2,p=1$wQTUJoxwX9nqet/olYgNKw$NZuJavpP4EcW0BLZLNuMGSjWHZssY8VtjRgJgR80Rso', '', 1798286400000, 1, 0, 0, NULL, 0, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (3, 'carol@example.com', 'imported:$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy', '', 1798286400000, 1, 0, 0, NULL, 0, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (4, 'dan@example.com', '', '', 1798286400000, 1, 0, 0, NULL, 0, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (5, 'eve@example.com', '', '', 1798286400000, 1, 0, 0, NULL, 0, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (6, 'fay@example.com', '$argon2id$v=19$m=19456,t=2,p=1$BJL2tb6aSTBFJz/WqoVKpg$kv2nTBMHwgH1HZ1TdQJzhlQGF8EbhT3362ysrrPD/I4', '', 1798286400000, 1, 0, 0, NULL, 0, NULL);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (7, 'gus@example.com', '$argon2id$v=19$m=19456,t=2,p=1$Xq5uDd1PCJnWg011yLm3Lg$C7MtApH5uytS4kN4HMKEf5XAvHUb4geXAzDSce4u5YI', '', 1798286400000, 2, 1, 0, NULL, 0, NULL);


--
-- Data for Name: files; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.files OVERRIDING SYSTEM VALUE VALUES (1, 1, 'plan.txt', 7, 0);


--
-- Data for Name: notes; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (1, 1, 'Łódź', 'Kept');


--
-- Data for Name: sample_webhooks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sample_webhooks VALUES (1, 'cLVoim8Hkzpdp272IPU48-dpBIuecQCiV-Be3VIYVvbPvHi5FO_2cfKNvNAZDJZD5D20cykVeYhn11U', '2jir5eUxpP39xecYSL0rpHr2LOz5u65w6N42sByLNdUo3dwzaHSsMvm_obfhVTOuy9cA5kixX5Ox3Y14QxgMtEBmmt5oh44');


--
-- Data for Name: sf_facts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_facts VALUES ('secret', 'ajIil82yTWDzZ9L7B0ZzOqSzhCJQgkJv8JybTpFNBs8');


--
-- Data for Name: sf_form_drafts; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_form_drafts VALUES ('ie05PrbqAB5GvZFPQpurRU3wnq0Mu7oBBczaAqVGGpw', '33wVY7ulVPbPhaRNK0YS_Qf8OuuHl9NhRHoCxZJdCFM', 1798372800000, 'k7ngs_x0ZfevfIq3bMCV8AHI1M69Io_-a4C_Hx3Kplie5jwl6Q87NigtJiWju6FI_0qMdxMoNrLNsXTvFHh02Uu6wdLzd5AjOhu5LM0KHFiSediXWT1s2xmfcQxO_5720BE');


--
-- Data for Name: sf_form_results; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sf_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_migrations VALUES ('steadfast', '001-facts');
INSERT INTO public.sf_migrations VALUES ('steadfast', '002-forms');
INSERT INTO public.sf_migrations VALUES ('steadfast', '003-refusals');
INSERT INTO public.sf_migrations VALUES ('steadfast-queue', '001-jobs');
INSERT INTO public.sf_migrations VALUES ('mail', '001-outbox');
INSERT INTO public.sf_migrations VALUES ('mail', '002-queue');
INSERT INTO public.sf_migrations VALUES ('auth', '001-accounts');
INSERT INTO public.sf_migrations VALUES ('auth', '002-proofs');
INSERT INTO public.sf_migrations VALUES ('auth', '003-journeys');
INSERT INTO public.sf_migrations VALUES ('auth', '004-queue');
INSERT INTO public.sf_migrations VALUES ('auth', '005-ids');
INSERT INTO public.sf_migrations VALUES ('auth', '006-factor-time');
INSERT INTO public.sf_migrations VALUES ('sf-auth-notices', '001-notices');
INSERT INTO public.sf_migrations VALUES ('sf-auth-keys', '001-keys');
INSERT INTO public.sf_migrations VALUES ('sf-auth-oidc', '001-identities');
INSERT INTO public.sf_migrations VALUES ('sf-auth-passkeys', '001-passkeys');
INSERT INTO public.sf_migrations VALUES ('sample-webhook', '001-webhooks');
INSERT INTO public.sf_migrations VALUES ('sample', '001-notes');
INSERT INTO public.sf_migrations VALUES ('sample', '002-files');


--
-- Data for Name: sf_queue_days; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: sf_queue_jobs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (5, 'post-note', '{"user":"1","note":{"id":1,"title":"Łódź","body":"Kept"}}', 0, 1798286400000, 1798286402000, 0, 1, 1, 'the call to https://hooks.example.com:443 failed: the test has this server away');
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (9, 'sf-mail', '{"message":"YhPoEMxkiBkthD0gEwEmkCeOc0Kwd3EAyCRkmbHK529bL5QqmWhAvf9-Q7ssOMfHZ62ZU0IrWMpjiGLZU2OmkcAKm4oA66MtrlMZLyWgKofPGTOLu5CRepTsQe2XRJZkA-G4-mZrzBWXSlCM2Z3pW20LFaYbkIl29PKE51ssbB7tGgZ3Tef11hKH9Xsunhb5k1MSiylM6i_gpmCKjoXffTikipZ_SAIop9OCJgRSAde_jiqyx2Ho6sejmcvMU6_QOY7J3LUBvdwhwE6oc1STh7_qD6hPRFGLEM1rUsH68y6YgDVwvVBsQM7mzpyITnQ4i8s7hspJ-ZqYp7ohpgfJjujitmEv_jnTwitchv6I_5jmjAwnLMVLXDFpsy3_ZDDJJpHFL-W548q2sUTKngXMu5txe76t-siZ00nGK2sruD6-j3S63krAQY6RLFasIN32-lHFjfp6bOlxQCp4TaqdjwhNJkEIg43RjRXuH3D9s_MSCPXxoWunRy1VQjUqTXuIfhxrmfY53NEsVru7_2Y4TfPxaiUxe3PuNC2CK3rbrhNEeZo2zxk"}', 5, 1798286400000, 1798286400000, 0, 0, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (10, 'sf-auth-link', '{"purpose":0,"email":"dan@example.com","language":"en","address":"2001:db8:30::/64","next":null}', 0, 1798286400000, 1798286400000, 0, 0, 0, NULL);


--
-- Data for Name: sf_refusals; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.sf_refusals VALUES (29971440, 'login-account', '2001:db8:2f::/64', 1);
INSERT INTO public.sf_refusals VALUES (29971440, 'ping', '203.0.113.7', 1);
INSERT INTO public.sf_refusals VALUES (29971440, 'reports', '203.0.113.7', 1);


--
-- Name: auth_events_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.auth_events_id_seq', 44, true);


--
-- Name: auth_users_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.auth_users_id_seq', 7, true);


--
-- Name: files_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.files_id_seq', 1, true);


--
-- Name: notes_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.notes_id_seq', 1, true);


--
-- Name: sf_queue_jobs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sf_queue_jobs_id_seq', 10, true);


--
-- Name: auth_addresses auth_addresses_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_pkey PRIMARY KEY (user_id, address);


--
-- Name: auth_api_keys auth_api_keys_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_id_key UNIQUE (id);


--
-- Name: auth_api_keys auth_api_keys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_pkey PRIMARY KEY (digest);


--
-- Name: auth_events auth_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_events
    ADD CONSTRAINT auth_events_pkey PRIMARY KEY (id);


--
-- Name: auth_held_notices auth_held_notices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_held_notices
    ADD CONSTRAINT auth_held_notices_pkey PRIMARY KEY (email, event);


--
-- Name: auth_identities auth_identities_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_identities
    ADD CONSTRAINT auth_identities_pkey PRIMARY KEY (issuer, subject);


--
-- Name: auth_identities auth_identities_user_id_issuer_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_identities
    ADD CONSTRAINT auth_identities_user_id_issuer_key UNIQUE (user_id, issuer);


--
-- Name: auth_notice_devices auth_notice_devices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_notice_devices
    ADD CONSTRAINT auth_notice_devices_pkey PRIMARY KEY (user_id, mark);


--
-- Name: auth_passkey_spent_challenges auth_passkey_spent_challenges_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_passkey_spent_challenges
    ADD CONSTRAINT auth_passkey_spent_challenges_pkey PRIMARY KEY (digest);


--
-- Name: auth_passkeys auth_passkeys_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_passkeys
    ADD CONSTRAINT auth_passkeys_pkey PRIMARY KEY (id);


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
-- Name: auth_unsaved_codes auth_unsaved_codes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_unsaved_codes
    ADD CONSTRAINT auth_unsaved_codes_pkey PRIMARY KEY (user_id);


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
-- Name: files files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);


--
-- Name: files files_user_id_name_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_user_id_name_key UNIQUE (user_id, name);


--
-- Name: notes notes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);


--
-- Name: sample_webhooks sample_webhooks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sample_webhooks
    ADD CONSTRAINT sample_webhooks_pkey PRIMARY KEY (user_id);


--
-- Name: sf_facts sf_facts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_facts
    ADD CONSTRAINT sf_facts_pkey PRIMARY KEY (name);


--
-- Name: sf_form_drafts sf_form_drafts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_form_drafts
    ADD CONSTRAINT sf_form_drafts_pkey PRIMARY KEY (id);


--
-- Name: sf_form_results sf_form_results_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_form_results
    ADD CONSTRAINT sf_form_results_pkey PRIMARY KEY (id);


--
-- Name: sf_migrations sf_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_migrations
    ADD CONSTRAINT sf_migrations_pkey PRIMARY KEY (module, name);


--
-- Name: sf_queue_days sf_queue_days_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_queue_days
    ADD CONSTRAINT sf_queue_days_pkey PRIMARY KEY (name);


--
-- Name: sf_queue_jobs sf_queue_jobs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_queue_jobs
    ADD CONSTRAINT sf_queue_jobs_pkey PRIMARY KEY (id);


--
-- Name: sf_refusals sf_refusals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sf_refusals
    ADD CONSTRAINT sf_refusals_pkey PRIMARY KEY (minute, prefix, client);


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
-- Name: notes_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX notes_by_user ON public.notes USING btree (user_id, id);


--
-- Name: sf_auth_api_keys_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_auth_api_keys_by_user ON public.auth_api_keys USING btree (user_id);


--
-- Name: sf_auth_events_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_auth_events_by_user ON public.auth_events USING btree (user_id, id);


--
-- Name: sf_auth_passkey_spent_challenges_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_auth_passkey_spent_challenges_by_expiry ON public.auth_passkey_spent_challenges USING btree (expires_at);


--
-- Name: sf_auth_passkeys_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_auth_passkeys_by_user ON public.auth_passkeys USING btree (user_id);


--
-- Name: sf_auth_tokens_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_auth_tokens_by_user ON public.auth_tokens USING btree (user_id);


--
-- Name: sf_form_drafts_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_form_drafts_by_owner ON public.sf_form_drafts USING btree (owner, expires_at);


--
-- Name: sf_queue_jobs_by_time; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_queue_jobs_by_time ON public.sf_queue_jobs USING btree (due_at, running, added_at);


--
-- Name: sf_queue_jobs_by_turn; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sf_queue_jobs_by_turn ON public.sf_queue_jobs USING btree (name, priority DESC, due_at, id) WHERE (due_at IS NOT NULL);


--
-- Name: auth_addresses auth_addresses_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_api_keys auth_api_keys_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_identities auth_identities_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_identities
    ADD CONSTRAINT auth_identities_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_notice_devices auth_notice_devices_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_notice_devices
    ADD CONSTRAINT auth_notice_devices_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: auth_passkeys auth_passkeys_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_passkeys
    ADD CONSTRAINT auth_passkeys_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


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
-- Name: auth_unsaved_codes auth_unsaved_codes_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.auth_unsaved_codes
    ADD CONSTRAINT auth_unsaved_codes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: files files_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE SET NULL;


--
-- Name: notes notes_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- Name: sample_webhooks sample_webhooks_user_id_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sample_webhooks
    ADD CONSTRAINT sample_webhooks_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--


