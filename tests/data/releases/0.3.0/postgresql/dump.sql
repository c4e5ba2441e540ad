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
    session_method text,
    session_credential bigint,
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
INSERT INTO public.auth_api_keys VALUES ('3094e2839451919aeb8ad3138e6cf142100f5ed66ace139a70d34968ec706f67', '3094e2839451919a', 1, 1, 'Key 1', 'admin', 1798286400000, NULL, NULL, 'sfk_Ufuc', 1, 2);
INSERT INTO public.auth_api_keys VALUES ('335ee1493e698109661b40c61447971e8ff0e3d9d023a96b4f2fde67cfb989ad', '335ee1493e698109', 1, 1, 'Key 2', 'admin', 1798286400000, NULL, NULL, 'sfk_ia3P', 1, 2);
INSERT INTO public.auth_api_keys VALUES ('dcb1c6566947a3e91b4a80c4ee3b83a9723a6596d4f552f32e29a6e3a4d6f3a7', 'dcb1c6566947a3e9', 1, 1, 'Key 3', 'admin', 1798286400000, NULL, NULL, 'sfk_T6W6', 1, 2);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (1, 1, 1798286400000, 'user-added', 'ada@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (2, 1, 1798286400000, 'feature-granted', 'ada@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (3, 1, 1798286400000, '2fa-on', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, 'ada@example.com', '028bc18f489566621b1f9017f67149aaf31e09d7573f63f4adf127dc6e514b5b');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (4, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (5, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (6, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (7, 1, 1798286400000, 'key-created', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (8, 2, 1798286400000, 'user-added', 'bob@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (9, 2, 1798286400000, 'passkey-added', 'bob@example.com', 1, '198.51.100.2', '', 'password', 13, 'bob@example.com', 'e8c014fca30a2e8415b7150d87dc1ff9ad3951e7e684a010387352eb3dee1382');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (10, 3, 1798286400000, 'user-added', 'carol@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (11, 4, 1798286400000, 'user-added', 'dan@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (12, 5, 1798286400000, 'signup', 'eve@example.com', 1, '2001:db8:19::/64', '', NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (13, 5, 1798286400000, 'identity-linked', 'eve@example.com', 1, '2001:db8:19::/64', '', NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (14, 6, 1798286400000, 'user-added', 'fay@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (15, 7, 1798286400000, 'user-added', 'gus@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (16, 7, 1798286400000, 'user-disabled', 'gus@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (17, 8, 1798286400000, 'user-added', 'hal@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (18, 8, 1798286400000, 'password-changed', 'hal@example.com', 1, '198.51.100.3', '', 'password', 29, 'hal@example.com', '8f9dff8c246afa2dd97167d75b948b98215fdd37e1710d43db1e5816a0390373');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (19, 9, 1798286400000, 'user-added', 'ivy@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (20, 9, 1798286400000, 'user-deleted', 'ivy@example.com', 1, '198.51.100.4', '', 'password', 31, 'ivy@example.com', '6eede05c0eb38911d7b406486831854f07e39357adab3c9808365a099f65654a');
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (21, 10, 1798286400000, 'user-added', 'joe@example.com', 1, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.auth_changes OVERRIDING SYSTEM VALUE VALUES (22, 1, 1798286400000, 'key-revoked', 'ada@example.com', 1, '198.51.100.1', '', 'password', 1, NULL, NULL);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (1, 1, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$4Hwn2iDHdZ8l7/8gcoUYSw$vjzfqBKwufVGpJZJETKGJwP5G8lnPj7LJ3K4XbjKZ94', NULL, 0, 1798286400000, 1, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (2, 1, 'totp', NULL, NULL, NULL, 'oMd7MsXRoFo36S0FuiziK3x9Bt4igMPAqrz5hqIdIlFiexZGqXm-UEornXOMjoVX-DBmeinpmuuaKr7c', NULL, 59942880, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (3, 1, 'recovery-code', NULL, NULL, NULL, '3d6f1ba10cbe1dda2776ec521f14c942b98b7bcd9090c620c78c4003c472ebac', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (4, 1, 'recovery-code', NULL, NULL, NULL, '3063ea7f355d380320e00d285c99cf25ae7d7e3eafd06c74bbd5213e1b98bd15', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (5, 1, 'recovery-code', NULL, NULL, NULL, '9798dca26d98ac06da90ee18d9a70ce1be66f38ea25dd7531976843301b240ee', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (6, 1, 'recovery-code', NULL, NULL, NULL, 'a45ca6f5301e60c0182adce14a56318a5f328b322db3cb8637ba37c4702b4551', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (7, 1, 'recovery-code', NULL, NULL, NULL, 'b7867c078cea4938df312c16b8c59ab9f06c39507b33be22149508583862b062', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (8, 1, 'recovery-code', NULL, NULL, NULL, '56c2e4cb72d47c67a0bf55555636d48963d61db88a1815f2c9e5db8180f4c78e', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (9, 1, 'recovery-code', NULL, NULL, NULL, '8ff44a7d82ba65fc36f59a6137aa9f66bdf94c08558e9ca548d5250b8eaa53bd', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (10, 1, 'recovery-code', NULL, NULL, NULL, '0a4fe8303ea6d7edbf76fe59e536dfdf7e653afdd68277a75439b67171a68e23', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (11, 1, 'recovery-code', NULL, NULL, NULL, 'a3af8a3d08e5d71f7e7faadd17e99bf8a8fc2c0f6b38f40843ebc64fb0b4d53f', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (12, 1, 'recovery-code', NULL, NULL, NULL, '33d76623a577d580294d57310d17b012354d0a65b984718c855d717dc24e228f', NULL, 0, 1798286400000, 3, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (13, 2, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$hJhbl2Ml7yPTy9Mt6d9Myw$c4ZQ4oOQtsBYAfhxfzDNk3vRedGfrbbfFJGNRpanT2Y', NULL, 0, 1798286400000, 8, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (14, 2, 'passkey', 'dGhlIGtleSBvZiBCb2Incw', '2146e8191e0364da', 'Phone', 'pQECAyYgASFYIBr7lvlVwzGTxUvv33Jjzel-kdtVQNWRq8KIexa82glpIlggpubkZfty3E51TKw8ZJE-LryUoIuWG5ROmXg15xLIiMQ', 'yIXGgMvpI0mTeXSQIpg6rGyeXkmBvHZ226OGtkraPlY', 5, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (15, 2, 'recovery-code', NULL, NULL, NULL, '643ae8a661fc296b40f483998c28d396425d54b4f6f667016ffd14fb91de5ad5', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (16, 2, 'recovery-code', NULL, NULL, NULL, '959be19958066b268d51d2cbff8b09cd231fc8af25a79d97ae8895b4af6b20e8', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (17, 2, 'recovery-code', NULL, NULL, NULL, '33b44367ecb85a3b7665815c4d4dd452becf4e5e04f30ec866588270a999d49f', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (18, 2, 'recovery-code', NULL, NULL, NULL, '847bd0c9307c996bac4a033eba7c63a8a61d8df342ed5ca333ae80f5e0facc2b', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (19, 2, 'recovery-code', NULL, NULL, NULL, '2a42b3410bc0dad4eec93ae139d88a35072afd99dd2795fd46b92b08c76081d2', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (20, 2, 'recovery-code', NULL, NULL, NULL, '8493ba5db8690c574a34da7c214fdaba46ed4f6464b99d3e34fc46b5e6828b50', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (21, 2, 'recovery-code', NULL, NULL, NULL, 'd7613f98e9ba4ea19c1abbae4c4e759fc3826cb7a8fbfc50aa9ee23f603dc212', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (22, 2, 'recovery-code', NULL, NULL, NULL, 'f16d3be38f0938c55531f38bf50625aa29d483feecc058c6b268c36e24391789', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (23, 2, 'recovery-code', NULL, NULL, NULL, '5268d699a62c64607edaafaef00d93c06df83812adac21d6a53a077e1909b65c', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (24, 2, 'recovery-code', NULL, NULL, NULL, 'bec88d9d7752ee85f4cf04d70439073db4db03f10b820f4cad18e01aec191939', NULL, 0, 1798286400000, 9, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (25, 3, 'password', NULL, NULL, NULL, 'imported:$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy', NULL, 0, 1798286400000, 0, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (26, 5, 'oidc', 'https://id.example.com 7', '54d6ce5ee58e3ca6', 'eve@example.com', NULL, 'https://id.example.com', 0, 1798286400000, 13, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (27, 6, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$wOzDNQxttOuUfIgqye7izw$9+kFWgIIn84dzq6/eV1+SBRD2LXRB5bbjAX2vAN4ftU', NULL, 0, 1798286400000, 14, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (28, 7, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$JCz3BOwgY907rMbNzwD6fQ$WRWahh9tgHimJd7G5Wd/u+R4Vo+3y28FvdHPKFNsYrw', NULL, 0, 1798286400000, 15, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (29, 8, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$a15eBNXHF2OnW8axTAF5uQ$rgvdeODnifvonHyyhL7FLVzasFn0d/3+nP5qd8wdv30', NULL, 0, 1798286400000, 17, NULL, 1798286400000, 18, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (30, 8, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$Ffz9blZI/eH6yf7lNRt8NA$+vGygJjtqRjN6J66XdKgF8jexDJuAyZeWFyqbQShU5k', NULL, 0, 1798286400000, 18, NULL, NULL, NULL, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (31, 9, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$uxDyXXzINNObuA82GYl+BQ$bho91r/86zR/EsdkqwjUTqUPn89srMU6QogpNT5UKAc', NULL, 0, 1798286400000, 19, NULL, 1798286400000, 20, 0);
INSERT INTO public.auth_credentials OVERRIDING SYSTEM VALUE VALUES (32, 10, 'password', NULL, NULL, NULL, '$argon2id$v=19$m=19456,t=2,p=1$aSJNPOgRednwwetpICzhyA$0KtXlsNLcgcJEDF/tolJpoDtu0EyY00c190VKqAHV4M', NULL, 0, 1798286400000, 21, NULL, NULL, NULL, 0);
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
INSERT INTO public.auth_passkey_spent_challenges VALUES ('d462ff14ef379573f761198de4d013a818194f9c72b2caf875e7bdedf90730d5', 1798287000000);
INSERT INTO public.auth_sessions VALUES ('1a8a3a22ef1c68d78d8970a5a7ba9ee13adf30e85bbc52fb45b5630070470191', 1, 1798286400000, 1798286400000, '198.51.100.1', '', NULL, 1798287300000, 1798286400000, 1798286400000, 'password', 1, 2, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('d2f665e40472f7209c2eee108a5e2e36da3aff44a1f4ee1568470d821e79fbe5', 2, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, 1798286400000, 1798286400000, 'password', 13, 14, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('3c4cb19f94f0a19c3d8f1f01406e81b874165360e392841eed8694b4464a6d65', 5, 1798286400000, 1798286400000, '2001:db8:19::/64', '', NULL, NULL, 1798286400000, NULL, 'oidc', 26, NULL, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('86f684f82e69abab042b851c98964e654ff1727466c45f67ce243960513bc833', 6, 1798286400000, 1798286400000, '198.51.100.2', '', NULL, NULL, 1798286400000, NULL, 'password', 27, NULL, NULL, 'en');
INSERT INTO public.auth_sessions VALUES ('f20f6d6a576e00608f0814157fa96d602f915d86b428d0a8e297d84def7d06d8', 8, 1798286400000, 1798286400000, '198.51.100.3', '', NULL, NULL, 1798286400000, NULL, 'password', 29, NULL, NULL, 'en');
INSERT INTO public.auth_setup VALUES (1, 1, NULL);
INSERT INTO public.auth_tokens VALUES ('f8e1c1c35d87b638ea8a9d89d559a72f53ff79e07d5bd654ffa06739d5d4b86a', 'bob@example.com', 2, 1798287300000, 'en', NULL, 'robert@example.com', 'email');
INSERT INTO public.auth_tokens VALUES ('a2dfc06ab82c4cf3c974622793662a75c5b56ff8049a8ac287abfeaac31c609a', 'joe@example.com', 10, 1798287300000, 'en', NULL, NULL, 'login');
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
INSERT INTO public.sample_webhooks VALUES (1, 'vO5i-ZJQkJjmGtCGHDtggkLJtTXigic6w8fka7OHmivD-A-1OuJsAeMESalFSJhnKILflxMn0sSl6tc', 'UpjtdwNcyV4puVhfwmc9mTNl1CHNxEi88IRa4y3OzCsY2jQa7nYzUessecKmzqkVMWSy0D-KxxknMRCUEwagVeiQyT5ZtVg');
INSERT INTO public.sf_facts VALUES ('id', 'Qn05fWV5f5KKBkV2mPLSbA');
INSERT INTO public.sf_facts VALUES ('secret-unsettled-at', '1798286280000');
INSERT INTO public.sf_facts VALUES ('secret', 'GN7wGdwnvZ3rrg5iMFssjdVcYzqHuUattG7sMGyOrOY');
INSERT INTO public.sf_facts VALUES ('secret-retired-keys', 'Jn6X9__ANfS1Im2FT_QYO1sB7PI0NmlXHzNNJ1oSXsP-3O44shFBbmfI1k8lyM6qbXIUPG1VQn3KrDvZffbFQNkwhHrPlUEJ');
INSERT INTO public.sf_facts VALUES ('limit-rules-version', 'm4vvBKMFOc-whaV75K06QpgPQ4FfsxcMSCfII_3X5Gc');
INSERT INTO public.sf_form_drafts VALUES ('8aa51f628d55c0ebf3aa4768cdbcbbcb31b0a8d8db40998d3b64102188af7a87e1c58c119ff19f28', '1eee5575d01c71dc8390b569a42b971739e506e3a513b62ccf1dc06c0c1ab453', 1798891200000, 'vqIjdtRY_dYuV0kEOlIo6kWtSZ1wf4ucJbGq1llt9fET6u60nMsVfkcJczvoN5QJaZAJY6Vytrp7iYTNOuak6OnwKxM2w5rK_zZbrZzD5atfuf9ETrpzBOyh9_SVAxsefy4Ie3DGv2Q8gbDwcIxKyUA');
INSERT INTO public.sf_form_drafts VALUES ('8aa51f628d55c0ebf3aa4768cdbcbbcb31b0a8d8db40998d3b64102188af7a875e957a6f3b408a13', '1eee5575d01c71dc8390b569a42b971739e506e3a513b62ccf1dc06c0c1ab453', 1798891200001, 'eqMK6bLSgEoOGN6nbV_fteyse5DeX2t6KCnY60_9TFolaeyvSKz5eaYQWKorgRFdSg21to7S1dRdrDhkqFQr1y2VEbtEaxFZfhaPZ-h_m3i6Uf3Vo29h2Yg9_TPRDy51itDLzy5Ii7X1ONxb3Iup31k');
INSERT INTO public.sf_form_results VALUES ('b987f7d5ca01da7f31d71a4343d6676ef99b445671ffe6c7d0e204b7e91d8258', 'R5jFXFBY3PdQhS4-mtsXG_GgoVG-1SKLevS1W3ROQFf44EfFu1OBUQrznDIS4K6hF-ABlc2su_1x6Pvs5ke6lhRwrPlxL3mZfdqeWUZ_tdCYAIqDJEsQR0lheG3su283foDJ2JnpkYLM1t6Fl5H5S4lEu7B42bfNQeFn1GMOpnAbg277XMgaeEltCuFMvUUqPT7j0rSON2WjrKK2UJrkMg6BLeOwLxgI0v46U2HDbsBQiqWFDzOuS0lKQ25i18jvQhjxngzu97k-QxpbERkGKfJA0X6LxRoDi4-6VE9tEFD51d1h7B5syR2O36_mE0XirolB0FgyXDFBoo06KlONrox5zChb-O1JVngq0cTMehXGi9gUqD1jHF_pjQezheEAJp6mYAQZnviX-pu7Heq6cY9zQD1brvTKC6c6GU1D7-UelDf-TZWClIaNV8GVrGKc65_HwLZ97dV-85rogHGYD4FZyg', 1798286460000, NULL, 1798372800000);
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
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (11, 'deliver', '{"text":"YJH1-Ix-dDoGzbK_9IXY40Q_mgHuOljukZE0mlyAuDYvVINr5c9VqQ"}', 0, 1798286400000, 1799150400000, 0, 0, 0, NULL, '8', 199886966959710743, 0, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (10, 'deliver', '{"text":"PBLOrjN6IU_wmhBm7aUJUoRQHWwU70gvHuGCXbpTT5Nzm5iuQF7w"}', 0, 1798286400000, NULL, 0, 1, 1, 'nobody was home', '8', 199886966959710743, 0, 0, 1798286400000);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (13, 'deliver', '{"text":"oCmv-90f-n0mb-tlK1M5OV7o-viSsLyjUGWhRhkSBmyy"}', 0, 1798286400000, 1799150400000, 0, 0, 0, NULL, '9', 114140175342751440, 0, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (17, 'sf-mail', '{"message":"yo9tKuy4sE7RpGx0ZzvLbGwlzQTLIu0vS3dmOyPi6oEzZIz3PlZ1ef7lXXzW0QYU7Gh-cxxXtGb0myCwWyC4LK5VQ2A1sf2zsQ5amIPcJpA5jKYJ6K1M76_Eq2-IZYnuOfoIyq6wBqDvapvf8xdKLMCxflvtN9zVJHVJt6aRx6ec6sJ4xmEVMDh_TempY-pfn0dxRM8HHU_xGbwVqeokBIrFhHjuu6MGmdSBCJKQ8-VpvJNX4uZlxl6Vq11Q6YZmWG9fAR5Tv0-jnb_9IHf7557T2JyI9zCgyF6qOT20GqPszyq51CpnOY5jCVcmU2aaPFtz9dDtJESj4DwLiMAIzUoFuCjd-5DFWwDqPkhomHVU8eRhvdsbWapKMd1_nkixXeyK2u8XmD3RVO3RqagiLCFfkKeN509TvoxHMbSsFTyoCkmMfOKz7DUZOAwFmWe6PsMXEWAKl840FBkOO4FtT3Hkp76RadQRebq1MR5hL3090ckZtww2AT84we09dQYhCuFBUr0pHzHOhySAntAc7HkHh1dVtqd0qK79vn1X92QXRoNY8BA"}', 5, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (18, 'sf-mail', '{"message":"1r1OU--JRew3V8V7Osf2TMuTFxp8hO88yvjsMFUJumXQrZjHlApA-pmhTmtFhXWFp4BZXC5uuvmWnzo_XR6oraMWC-0ScqfeEUDdkv_8Uj4gxGAUkS28gQvlYD_MmdihGj7QIjCpyjN7U0QXtNlgTjKrekOsHrjoiFk5uUvHH7Ji2SkQIPI1WgfUIYHFmjnlMXsj-rKxLbuXVp8ZzGkUm7c7gyhS8wg5vA8opDqIaQsoxGXuAlO12sUMkAKeuGRxVQumLk3CzYhrIX9KoOqG8xHK7tYh8_c8ShZ_oYrIGIN0dy5gmtRGZXJ0fdku5Xmx9L9AWOakWfakhEymfOQUMtllxQW-QNPvjyGJqwTE2IUyebXRY01-ASMbOZCBQdkXO1OKoCFiVwtRXlyEZs8h"}', 0, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (19, 'sf-mail', '{"message":"SmtkRjH-oDfNfiINTBe4g1NquteiNEuIKOl6fl4z1zrOg4TFvm9bpQZJrDdAdNhq8F71PnipKh_l3hpVfMteGR4wfzQDXfXzs5NWqfat7K-7lsTZOgr4b9yBkpG9uKmrv6R4xcN99uoGjdUa6Ql1obggrTRvYz2ri5QGQ-80ExPuZdbKu6HFkIEEBtGCRzWnt7FBvE3nGALuzho-ZWUJ8nbUJJqEBrg4z_fDBhSJznO-VnqOg9XvB8RAxllGIZZGXctq3O81bjBk8waYQYh0scKVhe6YwVJ0q3wBhT9xPoI0sW67yyBTT5hZ9OZSX2ehQd_NBFt0EjvTXfQ718uXn3RL2sTixzFmrQvkE9YWt6TQE-IxVaEBL3iZk6-G"}', 0, 1798286400000, 1798286400000, -1, 0, 0, NULL, NULL, 484254776263135182, 3814476712484143, 0, NULL);
INSERT INTO public.sf_queue_jobs OVERRIDING SYSTEM VALUE VALUES (20, 'sf-auth-link', '{"link":"reset","email":"dan@example.com","language":"en","address":"2001:db8:30::/64","next":null}', 0, 1798286400000, 1798286400000, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL);
INSERT INTO public.sf_quota_overrides VALUES ('words', 'big team', 500);
INSERT INTO public.sf_quota_reservations VALUES ('04f3b059ad9baa84209fa8a3756633ef', 'words', '2026-12', 'team', 30, 1798287000000, 0, 0);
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
