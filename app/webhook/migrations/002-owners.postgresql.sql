-- Release 0.2.0 queued notes with no owner, and they have to go when their account does.
UPDATE sf_queue_jobs SET owner = CAST(payload AS json) ->> 'user' WHERE name = 'post-note';
