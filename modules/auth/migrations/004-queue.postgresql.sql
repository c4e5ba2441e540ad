-- A process of an older release may still be adding rows.
LOCK TABLE auth_link_requests;

INSERT INTO sf_queue_jobs (name, payload, added_at, due_at)
SELECT 'sf-auth-link',
       CAST(json_build_object('purpose', purpose, 'email', email, 'language', language,
           'address', address, 'next', next_path) AS TEXT),
       CAST(extract(epoch FROM now()) * 1000 AS BIGINT), 0
FROM auth_link_requests ORDER BY id;

DROP TABLE auth_link_requests;
