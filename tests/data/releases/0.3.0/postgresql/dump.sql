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
CREATE COLLATION public."binary" (provider = libc, locale = 'C');
CREATE FUNCTION public.count_storage() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE storage_used SET size = size - old.size WHERE user_id = old.user_id;
    INSERT INTO storage_used SELECT new.user_id, new.size WHERE new.user_id IS NOT NULL
    ON CONFLICT (user_id) DO UPDATE SET size = storage_used.size + excluded.size;
    RETURN NULL;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.auth_addresses (
    user_id bigint NOT NULL,
    address text NOT NULL,
    generation bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.auth_api_keys (
    digest text NOT NULL,
    id text NOT NULL,
    user_id bigint NOT NULL,
    generation bigint NOT NULL,
    name text NOT NULL,
    features text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    used_at bigint,
    start text,
    credential_id bigint,
    factor_id bigint
);
CREATE TABLE public.auth_changes (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    at bigint NOT NULL,
    event text NOT NULL,
    name_before text NOT NULL,
    client_generation_before bigint NOT NULL,
    address text,
    agent text,
    link_address text,
    link_hash text
);
ALTER TABLE public.auth_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_credentials (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    kind text NOT NULL,
    handle text,
    public_id text,
    label text,
    secret text,
    detail text,
    counter bigint DEFAULT 0 NOT NULL,
    added_at bigint NOT NULL,
    added_in bigint DEFAULT 0 NOT NULL,
    used_at bigint,
    removed_at bigint,
    removed_in bigint,
    doubted_until bigint DEFAULT 0 NOT NULL
);
ALTER TABLE public.auth_credentials ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_credentials_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_deletions (
    user_id bigint NOT NULL,
    name text,
    addresses text,
    due_at bigint NOT NULL
);
CREATE TABLE public.auth_events (
    id bigint NOT NULL,
    at bigint NOT NULL,
    event text NOT NULL,
    email text,
    address text,
    detail text,
    user_id bigint,
    actor bigint
);
ALTER TABLE public.auth_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.auth_held_notices (
    email text NOT NULL,
    event text NOT NULL,
    language text,
    times bigint NOT NULL,
    first_at bigint NOT NULL
);
CREATE TABLE public.auth_notice_devices (
    user_id bigint NOT NULL,
    mark text NOT NULL,
    generation bigint NOT NULL,
    language text NOT NULL,
    seen_at bigint NOT NULL
);
CREATE TABLE public.auth_passkey_spent_challenges (
    digest text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.auth_sessions (
    token_hash text NOT NULL,
    user_id bigint NOT NULL,
    created_at bigint NOT NULL,
    used_at bigint NOT NULL,
    address text NOT NULL,
    agent text NOT NULL,
    totp_pending text,
    totp_pending_until bigint,
    confirmed_at bigint,
    factor_at bigint,
    method text,
    credential_id bigint,
    factor_id bigint,
    second_method text,
    language text
);
CREATE TABLE public.auth_setup (
    id bigint NOT NULL,
    done bigint NOT NULL,
    seed text
);
CREATE TABLE public.auth_tokens (
    token_hash text NOT NULL,
    email text NOT NULL,
    user_id bigint NOT NULL,
    expires_at bigint NOT NULL,
    language text,
    next_path text,
    data text,
    kind text
);
CREATE TABLE public.auth_unsaved_codes (
    user_id bigint NOT NULL,
    session_hash text NOT NULL,
    codes text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.auth_users (
    id bigint NOT NULL,
    email text NOT NULL,
    features text NOT NULL,
    created_at bigint NOT NULL,
    client_generation bigint DEFAULT 1 NOT NULL,
    disabled bigint DEFAULT 0 NOT NULL,
    unlocks bigint DEFAULT 0 NOT NULL,
    legacy_email text,
    key_generation bigint DEFAULT 1 NOT NULL,
    closed bigint DEFAULT 0 NOT NULL
);
ALTER TABLE public.auth_users ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.auth_users_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.files (
    id bigint NOT NULL,
    user_id bigint,
    name text NOT NULL,
    size bigint NOT NULL,
    spared_until bigint NOT NULL
);
ALTER TABLE public.files ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.files_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.notes (
    id bigint NOT NULL,
    user_id bigint NOT NULL,
    title text NOT NULL,
    body text NOT NULL
);
ALTER TABLE public.notes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.notes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sample_webhook_rounds (
    user_id bigint NOT NULL,
    number bigint NOT NULL
);
CREATE TABLE public.sample_webhooks (
    user_id bigint NOT NULL,
    url text NOT NULL,
    secret text NOT NULL
);
CREATE TABLE public.sf_facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.sf_form_drafts (
    id text NOT NULL,
    owner text NOT NULL,
    expires_at bigint NOT NULL,
    draft text NOT NULL
);
CREATE TABLE public.sf_form_results (
    id text NOT NULL,
    result text,
    expires_at bigint NOT NULL,
    claim text,
    stored_until bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.sf_limit_rules (
    kind text NOT NULL,
    prefix text NOT NULL,
    key text NOT NULL,
    typed text NOT NULL,
    ends_at bigint,
    points bigint,
    window_ms bigint,
    CONSTRAINT sf_limit_rules_kind_check CHECK ((kind = ANY (ARRAY['ban'::text, 'override'::text, 'reset'::text])))
);
CREATE TABLE public.sf_migrations (
    module text NOT NULL,
    name text NOT NULL
);
CREATE TABLE public.sf_queue_days (
    name text NOT NULL,
    last_at bigint NOT NULL
);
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
    cause text,
    owner text,
    lane bigint DEFAULT 0 NOT NULL,
    destination bigint DEFAULT 0 NOT NULL,
    crashes bigint DEFAULT 0 NOT NULL,
    failed_at bigint
);
ALTER TABLE public.sf_queue_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.sf_queue_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sf_queue_waits (
    lane bigint NOT NULL,
    destination bigint NOT NULL,
    ends_at bigint NOT NULL
);
CREATE TABLE public.sf_quota_overrides (
    quota text NOT NULL,
    key text NOT NULL,
    allowance bigint NOT NULL
);
CREATE TABLE public.sf_quota_reservations (
    id text NOT NULL,
    quota text NOT NULL,
    period text NOT NULL,
    key text NOT NULL,
    amount bigint NOT NULL,
    expires_at bigint NOT NULL,
    served bigint DEFAULT 0 NOT NULL,
    billed bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.sf_quota_thresholds (
    quota text NOT NULL,
    period text NOT NULL,
    key text NOT NULL,
    percent bigint NOT NULL,
    allowance bigint NOT NULL,
    due_at bigint
);
CREATE TABLE public.sf_quota_usage (
    quota text NOT NULL,
    period text NOT NULL,
    key text NOT NULL,
    used bigint DEFAULT 0 NOT NULL,
    allowance bigint NOT NULL
);
CREATE TABLE public.sf_refusals (
    minute bigint NOT NULL,
    prefix text NOT NULL,
    client text NOT NULL,
    refusals bigint NOT NULL
);
CREATE TABLE public.storage_used (
    user_id bigint NOT NULL,
    size bigint NOT NULL
);
INSERT INTO public.auth_addresses VALUES (1, '198.51.100.1', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (2, '198.51.100.2', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (5, '2001:db8:19::/64', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (6, '198.51.100.2', 1, 1800878400000);
INSERT INTO public.auth_addresses VALUES (9, '198.51.100.4', 1, 1800878400000);
INSERT INTO public.auth_api_keys VALUES ('be464e924d53ff4b24b3823b708fec2945515165e802e832d681ab298fa8deed', 'be464e924d53ff4b', 1, 1, 'Key 1', 'admin', 1798286400000, NULL, NULL, 'sfk_-acp', 1, 2);
INSERT INTO public.auth_api_keys VALUES ('92cde537e9277bf1feebd6e7666fecce5502a883ab724cd8cbfe373171791fc6', '92cde537e9277bf1', 1, 1, 'Key 2', 'admin', 1798286400000, NULL, NULL, 'sfk_QElC', 1, 2);
INSERT INTO public.auth_api_keys VALUES ('9ff8a2d6aca2fb3a2a7aac790203c49eb8a0c94bc9f96d63cb0fe14e18ed5eb4', '9ff8a2d6aca2fb3a', 1, 1, 'Key 3', 'admin', 1798286400000, NULL, NULL, 'sfk_7SHM', 1, 2);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (1, 1, 1798286400000, 'user-added', 'ada@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (2, 1, 1798286400000, 'feature-granted', 'ada@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (3, 1, 1798286400000, '2fa-on', 'ada@example.com', 1, '198.51.100.1', '', 'ada@example.com', '57e8499d699ad72b16804b0dba600ef4ca4022b84a4fa2ba2eafddfc87f39ee9');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (4, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (5, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (6, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (7, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (8, 2, 1798286400000, 'user-added', 'bob@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (9, 2, 1798286400000, 'passkey-added', 'bob@example.com', 1, '198.51.100.2', '', 'bob@example.com', 'da113b8bbe5a317b012db30a0cc486c0038897e95a4fdcd474d4abe4d69f42ec');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (10, 3, 1798286400000, 'user-added', 'carol@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (11, 4, 1798286400000, 'user-added', 'dan@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (12, 5, 1798286400000, 'signup', 'eve@example.com', 1, '2001:db8:19::/64', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (13, 5, 1798286400000, 'identity-linked', 'eve@example.com', 1, '2001:db8:19::/64', '', NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (14, 6, 1798286400000, 'user-added', 'fay@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (15, 7, 1798286400000, 'user-added', 'gus@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (16, 7, 1798286400000, 'user-disabled', 'gus@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (17, 8, 1798286400000, 'user-added', 'hal@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (18, 8, 1798286400000, 'password-changed', 'hal@example.com', 1, '198.51.100.3', '', 'hal@example.com', 'a11d4c55daf8be709daa933b443348df926f819306f416834d12948d860d9d85');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (19, 9, 1798286400000, 'user-added', 'ivy@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (20, 9, 1798286400000, 'user-deleted', 'ivy@example.com', 1, '198.51.100.4', '', 'ivy@example.com', '8855c8e58de503c61f478d69728b33e8bd952b54475e6b6fb024293f9765ad2a');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (21, 10, 1798286400000, 'user-added', 'joe@example.com', 1, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (22, 1, 1798286400000, 'key-revoked', 'ada@example.com', 1, '198.51.100.1', '', NULL, NULL);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (1, 1, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$FLnJyFODFnyNhC8I8wc08w$SGQrlNqNSOzTsbZpx1YTMCDO2GnJDcQIcwTM1fLicwI', NULL, 0, 1798286400000, 1, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (2, 1, 'totp', NULL, NULL, NULL, 'p_snXSkW41pvNNmQ-cvVfx5pxUuUPcVaGUniUjti1kEm9bxE0M5y2QFk_NemNOSqOYg4eoU-GDKhWXDZ', NULL, 59942880, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (3, 1, 'recovery-code', NULL, NULL, NULL, '9f4ba13f61a820d497561badfc2db211dfe11c34ad52b456e1e84a8305023579', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (4, 1, 'recovery-code', NULL, NULL, NULL, 'a6448b66774c78505dc951e8789266df984e3bcb161cb2f075e040afb7594dcc', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (5, 1, 'recovery-code', NULL, NULL, NULL, '190e3d849036116a65c187b628b9675c3666b14b1ed3f12074722a0e5bcf2299', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (6, 1, 'recovery-code', NULL, NULL, NULL, 'b99bb2186127fcf91e56b8bfdb75155f2220dff0177d48f811cfba3e00a22647', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (7, 1, 'recovery-code', NULL, NULL, NULL, '04807c6710d9d9a04bbcaa5f7a0f41471400a25c1acefcbb1ab90ea184f0df43', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (8, 1, 'recovery-code', NULL, NULL, NULL, '5941d049444abd3c4d3306128346123278fce96eca010c74d52e067182552e43', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (9, 1, 'recovery-code', NULL, NULL, NULL, '35ae544fec91f6e37fc9421b329ba618c2f76ffa9eb16e0b1550817ac73496a5', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (10, 1, 'recovery-code', NULL, NULL, NULL, '06bddc5d3d3c057786c52304bafd82baf241c9dc36556ac0f2abbd8d2b226e90', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (11, 1, 'recovery-code', NULL, NULL, NULL, '9c668cffb96d4b0ec6c94a0618753966157a815361e72b5edce4a049b9b631fb', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (12, 1, 'recovery-code', NULL, NULL, NULL, 'd10c58d698a442c6468b292c8966ba75cca0861c76c63c87c4ea7727bd368765', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (13, 2, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$o5RLDC6c5nYlUwJhDGu7jw$VFEy7TEymFVdEnvuvzn9pWBAhYa+V/YSY5gz/3eD/t0', NULL, 0, 1798286400000, 8, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (14, 2, 'passkey', 'dGhlIGtleSBvZiBCb2Incw', '2146e8191e0364da', 'Phone', 'pQECAyYgASFYIB50AlI03eXCgXk-FtL6GKTIF3INSJLApAuF0ZPVDc1vIlggvtbqwq249glF1FRHSHvdGADoOHt5S0gndNeliPAK8yI', 'yIXGgMvpI0mTeXSQIpg6rGyeXkmBvHZ226OGtkraPlY', 5, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (15, 2, 'recovery-code', NULL, NULL, NULL, '59fdb56ff9a6764ba251e8d5942f6772675c1dcadc2cf3259f64d61f201868bb', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (16, 2, 'recovery-code', NULL, NULL, NULL, '974dbad4bfd4965f48bee0496d626bf797086a0d90fb07166ecbf13e8f1f6f1c', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (17, 2, 'recovery-code', NULL, NULL, NULL, '973954256c110cb92912275f7fb6e6bff4d615878c2d973c2cc9429e4fd53b45', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (18, 2, 'recovery-code', NULL, NULL, NULL, 'd28f89c0ca73bc89d05636ce71b7cc9249ce4154b776b28156e984b686087148', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (19, 2, 'recovery-code', NULL, NULL, NULL, 'a7db67cca2da4c33192b8e3ea91aa74fb9337afb3981880c1eec6fae6f765a79', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (20, 2, 'recovery-code', NULL, NULL, NULL, '757e07add17830ebcd4b62b71b96994c6dc7e4f7ba10c77825d01cce5110c3fc', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (21, 2, 'recovery-code', NULL, NULL, NULL, 'b2b37f21041a8ad593ff1553de3e33628d1095bba918fbe26d3fde2b82c961bd', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (22, 2, 'recovery-code', NULL, NULL, NULL, '57d2a556cebcfa743914c463239b377481b32187e7a7c898a2977fbefbbe2a3b', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (23, 2, 'recovery-code', NULL, NULL, NULL, '7607280db34bd1f74eb36c7ed7eb12b08676eae0202e28294f58909c0fe5d24c', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (24, 2, 'recovery-code', NULL, NULL, NULL, 'd49718676f5e2285a930830dae5a9e501c45671ee746949e7d97bda2d0876281', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (25, 3, 'password', NULL, NULL, NULL, 'imported:$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy', NULL, 0, 1798286400000, 0, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (26, 5, 'oidc', 'https://id.example.com 7', '8a71554a439d7145', 'eve@example.com', NULL, 'https://id.example.com', 0, 1798286400000, 13, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (27, 6, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$aIkhjjw3lhJb9ERRQr5k7g$cV9gQwo29bX3FB48lNWH0ZtI0kgl+AnUs4GWf+XS8iE', NULL, 0, 1798286400000, 14, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (28, 7, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$kq9g1srr5+d8ib3245i4AA$u8/YwrmYPAuQTVS90gl1sJzNwFaOR5O1pP2c8FAJL58', NULL, 0, 1798286400000, 15, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (29, 8, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$sGhb/H/Jy5s1IpWqXuV3EQ$4yvfp8MU06JKE6qQ5KxbFYzVPClm3L7kEnb2Fk/BSpc', NULL, 0, 1798286400000, 17, NULL, 1798286400000, 18, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (30, 8, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$+ROuWSaG/anTygl7BfmLig$s5V+fIjHDVul6rShXlTn1oMBNwVRXyO8Bazjkru0h9A', NULL, 0, 1798286400000, 18, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (31, 9, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$HZiiAtngLV4ZNUva7sr9/w$EXld0ON/x7Dve945MdX7/weAuU28w5KkCDyaEQL/ulw', NULL, 0, 1798286400000, 19, NULL, 1798286400000, 20, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (32, 10, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$IMsuSvAFBXFYUHZBiILpxg$D3RYQx2tjXOkc6vKdy6qn/44kPvrPyOkTkrY39Wl2cU', NULL, 0, 1798286400000, 21, NULL, NULL, NULL, 0);
INSERT INTO public.auth_deletions VALUES (9, 'ivy@example.com', 'ivy@example.com', 1798891200000);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (1, 1798286400000, 'user-added', 'ada@example.com', NULL, NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (2, 1798286400000, 'feature-granted', 'ada@example.com', NULL, 'admin', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (3, 1798286400000, 'login', 'ada@example.com', '198.51.100.1', 'password', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (4, 1798286400000, 'logout', 'ada@example.com', '198.51.100.1', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (5, 1798286400000, 'login', 'ada@example.com', '198.51.100.1', 'password', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (6, 1798286400000, '2fa-on', 'ada@example.com', '198.51.100.1', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (7, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 1', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (8, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 2', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (9, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 3', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (10, 1798286400000, 'key-created', 'ada@example.com', '198.51.100.1', 'Key 4', 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (11, 1798286400000, 'user-added', 'bob@example.com', NULL, NULL, 2, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (12, 1798286400000, 'login', 'bob@example.com', '198.51.100.2', 'password', 2, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (13, 1798286400000, 'email-asked', 'bob@example.com', '198.51.100.2', NULL, 2, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (14, 1798286400000, 'passkey-added', 'bob@example.com', '198.51.100.2', '2146e8191e0364da', 2, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (15, 1798286400000, 'user-added', 'carol@example.com', NULL, 'import', 3, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (16, 1798286400000, 'user-added', 'dan@example.com', NULL, NULL, 4, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (17, 1798286400000, 'signup', 'eve@example.com', '2001:db8:19::/64', NULL, 5, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (18, 1798286400000, 'identity-linked', 'eve@example.com', '2001:db8:19::/64', 'https://id.example.com', 5, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (19, 1798286400000, 'login', 'eve@example.com', '2001:db8:19::/64', 'oidc', 5, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (20, 1798286400000, 'user-added', 'fay@example.com', NULL, NULL, 6, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (21, 1798286400000, 'login', 'fay@example.com', '198.51.100.2', 'password', 6, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (22, 1798286400000, 'user-added', 'gus@example.com', NULL, NULL, 7, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (23, 1798286400000, 'user-disabled', 'gus@example.com', NULL, NULL, 7, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (24, 1798286400000, 'user-added', 'hal@example.com', NULL, NULL, 8, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (25, 1798286400000, 'login', 'hal@example.com', '198.51.100.3', 'password', 8, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (26, 1798286400000, 'password-changed', 'hal@example.com', '198.51.100.3', NULL, 8, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (27, 1798286400000, 'user-added', 'ivy@example.com', NULL, NULL, 9, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (28, 1798286400000, 'login', 'ivy@example.com', '198.51.100.4', 'password', 9, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (30, 1798286400000, 'user-deleted', 'ivy@example.com', '198.51.100.4', NULL, 9, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (31, 1798286400000, 'user-added', 'joe@example.com', NULL, NULL, 10, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (32, 1798286400000, 'link-asked', 'joe@example.com', '2001:db8:1a::/64', NULL, 10, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (33, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1b::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (34, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1c::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (35, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1d::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (36, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1e::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (37, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:1f::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (38, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:20::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (39, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:21::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (40, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:22::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (41, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:23::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (42, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:24::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (43, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:25::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (44, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:26::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (45, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:27::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (46, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:28::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (47, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:29::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (48, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2a::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (49, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2b::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (50, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2c::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (51, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2d::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (52, 1798286400000, 'login-failed', 'ada@example.com', '2001:db8:2e::/64', NULL, 1, NULL);
INSERT INTO public.auth_events OVERRIDING SYSTEM VALUE VALUES (53, 1798286400000, 'key-revoked', 'ada@example.com', '198.51.100.1', 'Key 4', 1, NULL);
INSERT INTO public.auth_held_notices VALUES ('ada@example.com', 'key-created', 'en', 1, 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (1, 'cf158de6eb4507720e0313084500cd8e867fe0a87f36bcea538ad9ddc9468b9d', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (2, 'e42ffb4781d468557bab0ee9b5e4e40c9045fffe308daea32da2f08bf29ce235', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (5, '491634dd3136a4d05ed185efa6579b54b0e94d2ed0a9e4f57fe92f5d82038efe', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (6, 'e42ffb4781d468557bab0ee9b5e4e40c9045fffe308daea32da2f08bf29ce235', 1, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (8, '434624fceccaf7eb4e7e58ceb3af3a344aae873b0232e00370ecc3fc9b49236b', 2, 'en', 1798286400000);
INSERT INTO public.auth_notice_devices VALUES (9, '82693c076bd81c3dbb552c1b4ef9702132dba4193b873df6e31bc0aae7386769', 1, 'en', 1798286400000);
INSERT INTO public.auth_passkey_spent_challenges VALUES ('1a26a458ac31705ea9b68f880360776eda4812600d5d16e4a2e413698b6dac2a', 1798287000000);
INSERT INTO public.auth_sessions VALUES ('ef1fb52ccd468155616772d4f7b3e54d9feddfda035039ca19e337c6b4250737', 1, 1798286400000, 1798286400000, '198.51.100.1', '', NULL, 1798287300000, 1798286400000, 1798286400000, 'password', 1, 2, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('a570cfe92fdffa23fd74d939a73b4b448883a22d21aebe46b02f24f83912695b', 2, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, 1798286400000, 1798286400000, 'password', 13, 14, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('0268730fbc2bf6b4befe2cf3b5fab852c7846be71745d4a73679b1221d8b723b', 5, 1798286400000, 1798286400000, '2001:db8:19::/64', '', NULL, NULL, 1798286400000, NULL, 'oidc', 26, NULL, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('f41cfd890ed7df339c61178f49de2e5d9f574222efc5d8c5d49df7615aea1415', 6, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, 1798286400000, NULL, 'password', 27, NULL, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('6da6190a440d031184e626c973030ee2e2ca3da022c4ced7ab7d9afc2647dc93', 8, 1798286400000, 1798286400000, '198.51.100.3', '', NULL, NULL, 1798286400000, NULL, 'password', 29, NULL, NULL, 'en');
INSERT INTO public.auth_setup VALUES (1, 1, NULL);
INSERT INTO public.auth_tokens VALUES ('b4cca1ca4835aea91ce18852126a01b2a5b6ba8f3863a045c0cf97661509ef70', 'bob@example.com', 2, 1798287300000, 'en', NULL, 'robert@example.com', 'email');
INSERT INTO public.auth_tokens VALUES ('9ddaacf9a57f4b42a49732c0d3c26a1f7f8a8ea3f2dadb3881d4faef468cbfd9', 'joe@example.com', 10, 1798287300000, 'en', NULL, NULL, 'login');
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (2, 'bob@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (3, 'carol@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (4, 'dan@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (5, 'eve@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (6, 'fay@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (7, 'gus@example.com', '', 1798286400000, 2, 1, 0, NULL, 2, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (8, 'hal@example.com', '', 1798286400000, 2, 0, 0, NULL, 2, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (9, '(closed 9)', '', 1798286400000, 1, 0, 0, NULL, 2, 1);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (10, 'joe@example.com', '', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.auth_users OVERRIDING SYSTEM VALUE VALUES (1, 'ada@example.com', 'admin', 1798286400000, 1, 0, 0, NULL, 1, 0);
INSERT INTO public.files OVERRIDING SYSTEM VALUE VALUES (1, 1, 'plan.txt', 7, 0);
INSERT INTO public.notes OVERRIDING SYSTEM VALUE VALUES (1, 1, 'Łódź', 'Kept');
INSERT INTO public.sample_webhook_rounds VALUES (1, 1);
INSERT INTO public.sample_webhooks VALUES (1, 'HgQ5DKEeMopgBZ7tX4oulA1jkEC1YE4RITB0Koen1h_rSCTqVwy_Zs9-B33zhd9ExmraIrHcQhyr6f0', 'y63HN9ULWZp8WSDNLhVie8A3B6wUMP2dsgZFGH9Yq-fndl9Yiy3EQ9Mfr8cKN2JCtqvoZ6fPnYPy2kWGWKEcxIPE1g4bwFw');
INSERT INTO public.sf_facts VALUES ('id', 'U_S5Xi9Nu0LIa1O4Lbl7OH');
INSERT INTO public.sf_facts VALUES ('secret-unsettled-at', '1798286280000');
INSERT INTO public.sf_facts VALUES ('secret', 'GN7wGdwnvZ3rrg5iMFssjdVcYzqHuUattG7sMGyOrOY');
INSERT INTO public.sf_facts VALUES ('secret-retired-keys', 'L5VaRnppAPT756w6LpLtp2kT_uVY_6NGmdYiU_vHURZSIVcmcyx4AOdNM__Sm6WzA_3QvTuB9LsucEK9f0lAksK0i2blNQgc');
INSERT INTO public.sf_facts VALUES ('limit-rules-version', 'p7K0KbewTLUqevvRbTq91sDsP23eQFsTMXH3y1s2Gfw');
INSERT INTO public.sf_form_drafts VALUES ('3329f5fda4e68bed2ca6b1ec246a3ebb7127129b7e2ad30a617a5cad15765bbefe34898ccdfcd5d1', '568267e25b5a5762f054ed83d3bc70ba9de5666ab346262539c375b892ea5fe8', 1798891200000, 'YuqnbEI-3RUxs9ugwyhJj0iODGJT7V1SgGF2YHIpEgq6nJ1tD_T4IrmCFDdoM6HDtI3d8ihSeo7BU21RDZFQW_xueaWP6xaSKdqarGTXw8XwWzxJEUaGhRq-0R8kcKRcvtT5qaxoEKLsgzDgPIMvUTU');
INSERT INTO public.sf_form_drafts VALUES ('3329f5fda4e68bed2ca6b1ec246a3ebb7127129b7e2ad30a617a5cad15765bbe5ee5936416f9886c', '568267e25b5a5762f054ed83d3bc70ba9de5666ab346262539c375b892ea5fe8', 1798891200001, 'IZ0nQeb2N4QtHeSajQKRa2Umai5HPUcTossyDEcfP6pWVc_nHmvfY2eVa6FfAvomM0-FfNfhBn-oySsjOqfqRdAigit1aMeYswTxJQXUYBkr2XEInBXZLcmDwZy3vngVfllJi-ImvdswALvIFR5Dydw');
INSERT INTO public.sf_form_results VALUES ('71b7484ca4800abd0cad92e8e04631477d0441e4c39d1f349c4f71b0c3a62d7b', 'mbM4Er_9_j01q4_1uph5nZKY1fv-DXxKIjhzlXxZyNBUKg9UlqdTMqe6hJGX1Er8BgYYZ9iEKokBN_FA2mleqCWL5bqMVOalx_N7ZwcR5eqUAVOIT3mUOJsy0m1gri6cVD9kLj8aWpkZSYekP3VnzIWwKio9HZiDxUqi2GOsz5VBcCIvXaAjM0rqfPmxx5KtY7XoqJgRA8pcU7wWVffKwztzVVbFZwECyUQqgrY2wOc4ICMFIo7pLhbleA8roYZAzAhJJIiV1CBltTA5k8RaBPOvcgM_fNR5KKybYpASXLDjj-1yS-uabxpM_k8UVOhu3l3Km-hCR2vgCpfVFVsgftizeFinS66CKbC7FAvt8vBmWgffL4wUB4TtJx0yuOHVrEcTtWUOR3eSAiZuXa3cW7rzNJlAO87kj32DQfJ9BqFLGwFKxjQ_eiHpLSGNYYQ81sEDHKdIsan6cH7l26qbBNe0Ig', 1798286460000, NULL, 1798372800000);
INSERT INTO public.sf_limit_rules VALUES ('ban', '*', '203.0.113.128/25', '203.0.113.128/25', 1800878400000, NULL, NULL);
INSERT INTO public.sf_limit_rules VALUES ('override', 'ping', '203.0.113.8', '203.0.113.8', NULL, 2, 3600000);
INSERT INTO public.sf_limit_rules VALUES ('ban', 'ping', '203.0.113.7', '203.0.113.7', 1798290000000, NULL, NULL);
INSERT INTO public.sf_limit_rules VALUES ('ban', 'reports', '203.0.113.7', '203.0.113.7', 1798290000000, NULL, NULL);
INSERT INTO public.sf_migrations VALUES ('steadfast', '001-facts');
INSERT INTO public.sf_migrations VALUES ('steadfast', '003-refusals');
INSERT INTO public.sf_migrations VALUES ('steadfast', '004-limit-rules');
INSERT INTO public.sf_migrations VALUES ('steadfast', '005-id');
INSERT INTO public.sf_migrations VALUES ('sf-forms', '002-forms');
INSERT INTO public.sf_migrations VALUES ('sf-forms', '003-claims');
INSERT INTO public.sf_migrations VALUES ('steadfast-queue', '001-jobs');
INSERT INTO public.sf_migrations VALUES ('steadfast-queue', '002-turns');
INSERT INTO public.sf_migrations VALUES ('mail', '001-outbox');
INSERT INTO public.sf_migrations VALUES ('mail', '002-queue');
INSERT INTO public.sf_migrations VALUES ('auth', '001-accounts');
INSERT INTO public.sf_migrations VALUES ('auth', '002-proofs');
INSERT INTO public.sf_migrations VALUES ('auth', '003-journeys');
INSERT INTO public.sf_migrations VALUES ('auth', '004-queue');
INSERT INTO public.sf_migrations VALUES ('auth', '005-ids');
INSERT INTO public.sf_migrations VALUES ('auth', '006-factor-time');
INSERT INTO public.sf_migrations VALUES ('auth', '007-notices');
INSERT INTO public.sf_migrations VALUES ('auth', '008-credentials');
INSERT INTO public.sf_migrations VALUES ('auth', '009-recovery');
INSERT INTO public.sf_migrations VALUES ('auth', '010-sessions');
INSERT INTO public.sf_migrations VALUES ('auth', '011-setup');
INSERT INTO public.sf_migrations VALUES ('auth', '012-traces');
INSERT INTO public.sf_migrations VALUES ('sf-auth-keys', '001-keys');
INSERT INTO public.sf_migrations VALUES ('sf-auth-keys', '002-start');
INSERT INTO public.sf_migrations VALUES ('sf-auth-keys', '003-origin');
INSERT INTO public.sf_migrations VALUES ('sf-auth-oidc', '001-identities');
INSERT INTO public.sf_migrations VALUES ('sf-auth-oidc', '002-credentials');
INSERT INTO public.sf_migrations VALUES ('sf-auth-admin', '001-search');
INSERT INTO public.sf_migrations VALUES ('sf-auth-passkeys', '001-passkeys');
INSERT INTO public.sf_migrations VALUES ('sf-auth-passkeys', '002-credentials');
INSERT INTO public.sf_migrations VALUES ('sample-webhook', '001-webhooks');
INSERT INTO public.sf_migrations VALUES ('sample-webhook', '002-owners');
INSERT INTO public.sf_migrations VALUES ('sample-webhook', '003-rounds');
INSERT INTO public.sf_migrations VALUES ('sample', '001-notes');
INSERT INTO public.sf_migrations VALUES ('sample', '002-files');
INSERT INTO public.sf_migrations VALUES ('sample', '003-storage');
INSERT INTO public.sf_migrations VALUES ('steadfast-quota', '001-quotas');
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (2, 'post-note', '{"user":"1","note":{"id":1,"title":"Łódź","body":"Kept"}}', 0, 1798286400000, 1798286402000, 0, 1, 1, 'the call to https://hooks.example.com:443 failed: the test has this server away', '1', 484254776263135182, 201082508905853395, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (11, 'deliver', '{"text":"UfvQ2zAMdn0FGZHe0Hqn3vKiOS5a6Wb8zYSQZB9mHZ-Nj__vUmmxnA"}', 0, 1798286400000, 1799150400000, 0, 0, 0, NULL, '8', 199886966959710743, 0, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (10, 'deliver', '{"text":"M71Xh2641wNCQWWtMLZAhd6YYvbrXzjU5lDzJejfe1EFkY5YMhJC"}', 0, 1798286400000, NULL, 0, 1, 1, 'nobody was home', '8', 199886966959710743, 0, 0, 1798286400000);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (13, 'deliver', '{"text":"GAOwExHnq3jAwto_Kbny8A18h8Tibt97PHhdf-TXoxwf"}', 0, 1798286400000, 1799150400000, 0, 0, 0, NULL, '9', 114140175342751440, 0, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (17, 'sf-mail', '{"message":"-clfKfvf6a_U1vonZTM1l0PRJ2NPE9gU-08rxsa9FLgVc4DjCaDBxbG7MNMaZBOm67Qn3kW-rzyqHf1B-5lK-GXFV33UWn-5pp7Ot7U_C2P9RAq5hqGBGYOImyyv_OmDaAzjwlpYAT_yWJpGOen2cOkroRnQqnyqI4ewVw643Y_WnylCbag5B2Io1iejn9xTRnEfT4vsatjaf7GzCvt_dDQ7pbd2y0R5iyI-FKSbbBxrJ1_-iSBJFgI4feq-X3EO5UHPxtfcXoj_Zv84oyWWpvHnAtfxAKO4ukcWGFR8Jc8Ys63LF3Fn_Y9GcdtPqMByevNC1lg3m-OLkKGs93lvKXONpCcPFRQ3yqlpwS_uqfymY7rcfXtNc9tn5cwGOGjJTGdnn29tiUrWLkkBX_1bj3psorT1jslsVnaqw8Ck0sE_UuRxDBx5axzoxOKIN-OPkvlbRkq4dY0DSARuZqqedY_ZQ_q2A1BYEOSxS_8raum7lvM4Sea06fc6ZnvfaE_jB633UeRFuzE93r9mOj5G4DCsZBOBTaEixwDkDaRr6I3xIDyBp7w"}', 5, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (18, 'sf-mail', '{"message":"zDnEJYPzUbsjosQhkRcmIZuMeSXkiJ1gQyaaLo-Uct6IC63vm5UWzc3K46sik6UGheuqmpk914erOrC6vGNQg3iE7XVuH0cP6BKzmUTRLCyOVsZbm4CAUlOPPMgl-t4LFW2NCR8qz_rjjsb4m7cLqMcWoAFz2Sp1NFf0WpsZaukAk9Hs3H0jdYx1EVZcvyq_ZTAyGorrsZk1DVhbD5uHgnV--iGcPudgijKl-g0CN_MkkBJfH3d9gd3MARf3AfTKtENoBQlSimpQgl2qQVwQTqTROj43e5mYJbBk_A4l948BTB5PWsLfWd8pzp_CYSVV2OLzcrYNONOY_YqajZydPbodaeUlCsEnj4CmDHF6-sia_uM9Z8XSdqcP_vOcius595vRYC4f6JXQFIYarPrF"}', 0, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (19, 'sf-mail', '{"message":"Msk9rNpyOkOR5Fxv33VP0rx6fGR1ljjoMhCQpBCS9mN0R3fMWSrm7fsufvyCDnmT49ruCH_4ctH9wPiogv0INRBSS0aHrhLm9DVMfWQNlH0FcRa46KEpyE9Ilm1ubBMAR5WwO8qBEWrdBJ4vBSiExCLT-n0na4QisYyiqT4wg7pMW9evK6vGOtXsLGW32mT_ZRtLgnv5CRAJMX4NgRM8CuQLm-NsdrYlo1vFAJXohloDLNd-McfIdwoeBaTLWggqWkHIM21Q4eMQps383hUU9EkCmja6NScYAjtmjCH6-D-Vqb7q3P0BwPLKT-tG2JHGTdX2oMqWLDnUz_GgnqVHxlRt1XFGiBI8GlmQvX6xZhbRpOEfJqneu92poREm"}', 0, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (20, 'sf-auth-link', '{"link":"reset","email":"dan@example.com","language":"en","address":"2001:db8:30::/64","next":null}', 0, 1798286400000, 1798286400000, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL);
INSERT INTO public.sf_quota_overrides VALUES ('words', 'big team', 500);
INSERT INTO public.sf_quota_reservations VALUES ('4aa8d2d90f27bfb849d1fb90dcc53c00', 'words', '2026-12', 'team', 30, 1798287000000, 0, 0);
INSERT INTO public.sf_quota_thresholds VALUES ('words', '2026-12', 'team', 50, 100, NULL);
INSERT INTO public.sf_quota_usage VALUES ('words', '2026-12', 'team', 60, 100);
INSERT INTO public.sf_refusals VALUES (29971440, 'login-account', '2001:db8:2f::/64', 1);
INSERT INTO public.sf_refusals VALUES (29971440, 'ping', '203.0.113.7', 1);
INSERT INTO public.sf_refusals VALUES (29971440, 'reports', '203.0.113.7', 1);
INSERT INTO public.storage_used VALUES (1, 7);
SELECT pg_catalog.setval('public.auth_changes_id_seq', 22, true);
SELECT pg_catalog.setval('public.auth_credentials_id_seq', 32, true);
SELECT pg_catalog.setval('public.auth_events_id_seq', 53, true);
SELECT pg_catalog.setval('public.auth_users_id_seq', 10, true);
SELECT pg_catalog.setval('public.files_id_seq', 1, true);
SELECT pg_catalog.setval('public.notes_id_seq', 1, true);
SELECT pg_catalog.setval('public.sf_queue_jobs_id_seq', 20, true);
ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_pkey PRIMARY KEY (user_id, address);
ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_id_key UNIQUE (id);
ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.auth_changes
    ADD CONSTRAINT auth_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_credentials
    ADD CONSTRAINT auth_credentials_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_deletions
    ADD CONSTRAINT auth_deletions_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.auth_events
    ADD CONSTRAINT auth_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_held_notices
    ADD CONSTRAINT auth_held_notices_pkey PRIMARY KEY (email, event);
ALTER TABLE ONLY public.auth_notice_devices
    ADD CONSTRAINT auth_notice_devices_pkey PRIMARY KEY (user_id, mark);
ALTER TABLE ONLY public.auth_passkey_spent_challenges
    ADD CONSTRAINT auth_passkey_spent_challenges_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.auth_sessions
    ADD CONSTRAINT auth_sessions_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.auth_setup
    ADD CONSTRAINT auth_setup_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.auth_tokens
    ADD CONSTRAINT auth_tokens_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.auth_unsaved_codes
    ADD CONSTRAINT auth_unsaved_codes_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.auth_users
    ADD CONSTRAINT auth_users_email_key UNIQUE (email);
ALTER TABLE ONLY public.auth_users
    ADD CONSTRAINT auth_users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_user_id_name_key UNIQUE (user_id, name);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sample_webhook_rounds
    ADD CONSTRAINT sample_webhook_rounds_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.sample_webhooks
    ADD CONSTRAINT sample_webhooks_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY public.sf_facts
    ADD CONSTRAINT sf_facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sf_form_drafts
    ADD CONSTRAINT sf_form_drafts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_form_results
    ADD CONSTRAINT sf_form_results_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_limit_rules
    ADD CONSTRAINT sf_limit_rules_pkey PRIMARY KEY (kind, prefix, key);
ALTER TABLE ONLY public.sf_migrations
    ADD CONSTRAINT sf_migrations_pkey PRIMARY KEY (module, name);
ALTER TABLE ONLY public.sf_queue_days
    ADD CONSTRAINT sf_queue_days_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sf_queue_jobs
    ADD CONSTRAINT sf_queue_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_queue_waits
    ADD CONSTRAINT sf_queue_waits_pkey PRIMARY KEY (lane, destination);
ALTER TABLE ONLY public.sf_quota_overrides
    ADD CONSTRAINT sf_quota_overrides_pkey PRIMARY KEY (quota, key);
ALTER TABLE ONLY public.sf_quota_reservations
    ADD CONSTRAINT sf_quota_reservations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sf_quota_thresholds
    ADD CONSTRAINT sf_quota_thresholds_pkey PRIMARY KEY (quota, period, key, percent);
ALTER TABLE ONLY public.sf_quota_usage
    ADD CONSTRAINT sf_quota_usage_pkey PRIMARY KEY (quota, period, key);
ALTER TABLE ONLY public.sf_refusals
    ADD CONSTRAINT sf_refusals_pkey PRIMARY KEY (minute, prefix, client);
ALTER TABLE ONLY public.storage_used
    ADD CONSTRAINT storage_used_pkey PRIMARY KEY (user_id);
CREATE INDEX auth_addresses_by_expiry ON public.auth_addresses USING btree (expires_at);
CREATE INDEX auth_events_by_email ON public.auth_events USING btree (email, id);
CREATE INDEX auth_events_by_time ON public.auth_events USING btree (at);
CREATE INDEX auth_sessions_by_age ON public.auth_sessions USING btree (created_at);
CREATE INDEX auth_sessions_by_use ON public.auth_sessions USING btree (used_at);
CREATE INDEX auth_sessions_by_user ON public.auth_sessions USING btree (user_id);
CREATE INDEX auth_tokens_by_email ON public.auth_tokens USING btree (email);
CREATE INDEX auth_tokens_by_expiry ON public.auth_tokens USING btree (expires_at);
CREATE INDEX notes_by_user ON public.notes USING btree (user_id, id);
CREATE INDEX sf_auth_administrators ON public.auth_users USING btree (id) WHERE (replace(((' '::text || features) || ' '::text), ' admin '::text, ''::text) <> ((' '::text || features) || ' '::text));
CREATE INDEX sf_auth_api_keys_by_user ON public.auth_api_keys USING btree (user_id);
CREATE UNIQUE INDEX sf_auth_changes_by_link ON public.auth_changes USING btree (link_hash) WHERE (link_hash IS NOT NULL);
CREATE INDEX sf_auth_changes_by_link_address ON public.auth_changes USING btree (link_address) WHERE (link_address IS NOT NULL);
CREATE INDEX sf_auth_changes_by_time ON public.auth_changes USING btree (at);
CREATE INDEX sf_auth_changes_by_user ON public.auth_changes USING btree (user_id, id);
CREATE UNIQUE INDEX sf_auth_credentials_by_handle ON public.auth_credentials USING btree (kind, handle) WHERE ((handle IS NOT NULL) AND (removed_at IS NULL));
CREATE INDEX sf_auth_credentials_by_removal ON public.auth_credentials USING btree (removed_at) WHERE (removed_at IS NOT NULL);
CREATE INDEX sf_auth_credentials_by_user ON public.auth_credentials USING btree (user_id, kind);
CREATE INDEX sf_auth_deletions_by_name ON public.auth_deletions USING btree (name);
CREATE INDEX sf_auth_deletions_by_time ON public.auth_deletions USING btree (due_at);
CREATE INDEX sf_auth_events_by_user ON public.auth_events USING btree (user_id, id);
CREATE INDEX sf_auth_passkey_spent_challenges_by_expiry ON public.auth_passkey_spent_challenges USING btree (expires_at);
CREATE INDEX sf_auth_tokens_by_user ON public.auth_tokens USING btree (user_id);
CREATE INDEX sf_auth_users_by_bytes ON public.auth_users USING btree (email COLLATE public."binary");
CREATE INDEX sf_form_drafts_by_owner ON public.sf_form_drafts USING btree (owner, expires_at);
CREATE INDEX sf_limit_rules_ends_at ON public.sf_limit_rules USING btree (ends_at);
CREATE INDEX sf_queue_jobs_by_owner ON public.sf_queue_jobs USING btree (owner) WHERE (owner IS NOT NULL);
CREATE INDEX sf_queue_jobs_by_state ON public.sf_queue_jobs USING btree (running, due_at, added_at);
CREATE INDEX sf_queue_jobs_by_turn ON public.sf_queue_jobs USING btree (name, priority DESC, lane, due_at, id) WHERE (running = '-1'::integer);
CREATE INDEX sf_quota_reservations_by_key ON public.sf_quota_reservations USING btree (quota, period, key, expires_at);
CREATE INDEX sf_quota_reservations_unbilled ON public.sf_quota_reservations USING btree (expires_at) WHERE (served > billed);
CREATE INDEX sf_quota_thresholds_due ON public.sf_quota_thresholds USING btree (quota, due_at) WHERE (due_at IS NOT NULL);
CREATE TRIGGER files_change_hands AFTER UPDATE OF user_id ON public.files FOR EACH ROW EXECUTE FUNCTION public.count_storage();
ALTER TABLE ONLY public.auth_addresses
    ADD CONSTRAINT auth_addresses_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.auth_api_keys
    ADD CONSTRAINT auth_api_keys_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.auth_credentials
    ADD CONSTRAINT auth_credentials_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.auth_notice_devices
    ADD CONSTRAINT auth_notice_devices_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.auth_sessions
    ADD CONSTRAINT auth_sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.auth_unsaved_codes
    ADD CONSTRAINT auth_unsaved_codes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sample_webhook_rounds
    ADD CONSTRAINT sample_webhook_rounds_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sample_webhooks
    ADD CONSTRAINT sample_webhooks_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.storage_used
    ADD CONSTRAINT storage_used_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.auth_users(id) ON DELETE CASCADE;
