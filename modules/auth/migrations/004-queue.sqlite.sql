INSERT INTO sf_queue_jobs (name, payload, added_at, due_at)
SELECT 'sf-auth-link',
       CAST(json_object('purpose', purpose, 'email', email, 'language', language,
           'address', address, 'next', next_path) AS TEXT),
       CAST(strftime('%s', 'now') AS INTEGER) * 1000, 0
FROM auth_link_requests ORDER BY id;

DROP TABLE auth_link_requests;
