-- Accounts with the ids 2 to {accounts}, in no order of their names. This runs on both databases.
CREATE TABLE numbers (n BIGINT PRIMARY KEY);
WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < {numbers})
INSERT INTO numbers SELECT n FROM counted;

INSERT INTO auth_users (email, features, created_at)
SELECT rtrim(substr('anna  bruno chen  dmitrielena farid grace hiro  ines  jonas kofi  ', CAST(n % 11 * 6 + 1 AS INTEGER), 6))
        || '.' || rtrim(substr('nowak  garcia mueller', CAST(n % 3 * 7 + 1 AS INTEGER), 7))
        || (n * 7919 % 1000003) || '@host' || (n % 97) || '.example',
    '', 1700000000000 + n
FROM numbers WHERE n BETWEEN 2 AND {accounts} ORDER BY n;
