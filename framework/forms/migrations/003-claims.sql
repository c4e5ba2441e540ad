-- From here on an id is a digest keyed with a browser's id, and an owner one keyed with the app's.

-- A random text of the post that holds the row. While that post runs, it keeps `expires_at` ahead.
ALTER TABLE sf_form_results ADD COLUMN claim TEXT;

-- Is set in the transaction of the handler's first change. The post cannot run again before then.
ALTER TABLE sf_form_results ADD COLUMN stored_until BIGINT NOT NULL DEFAULT 0;
