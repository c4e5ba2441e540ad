-- A process of an older release may still be adding rows.
LOCK TABLE mail_outbox;

INSERT INTO sf_queue_jobs (name, payload, added_at, due_at, attempts)
SELECT 'sf-mail', CAST(json_build_object('message', message, 'number', id) AS TEXT),
       queued_at, due_at, attempts
FROM mail_outbox ORDER BY id;

DROP TABLE mail_outbox;
