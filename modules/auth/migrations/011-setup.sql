-- One row. `done` is 1 from the first account until a factory reset, and the random set-up code is
-- made from `seed`. Changes that could leave no administrator take turns on this row.
CREATE TABLE auth_setup (
    id BIGINT PRIMARY KEY,
    done BIGINT NOT NULL,
    seed TEXT
) STRICT;
INSERT INTO auth_setup (id, done)
SELECT 1, CASE WHEN EXISTS (SELECT 1 FROM auth_events WHERE email IS NOT NULL) THEN 1 ELSE 0 END;

CREATE INDEX sf_auth_administrators ON auth_users (id)
    WHERE replace(' ' || features || ' ', ' admin ', '') <> ' ' || features || ' ';

-- The id of the signed-in user who made the change as an operator.
ALTER TABLE auth_events ADD COLUMN actor BIGINT;
