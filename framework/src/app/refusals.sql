-- name: add_refusals
INSERT INTO sf_refusals (minute, prefix, client, refusals) VALUES ($1, $2, $3, $4)
ON CONFLICT (minute, prefix, client) DO UPDATE SET refusals = sf_refusals.refusals + $4

-- name: any_refusals
SELECT minute FROM sf_refusals LIMIT 1

-- name: trim_refusals
-- Deletes the minutes up to $1, and all but the $3 largest counts of each minute before $2.
DELETE FROM sf_refusals WHERE (minute, prefix, client) IN (
    SELECT minute, prefix, client FROM (
        SELECT minute, prefix, client,
               row_number() OVER (PARTITION BY minute ORDER BY refusals DESC, prefix, client) AS place
        FROM sf_refusals WHERE minute < $2) AS ranked
    WHERE minute <= $1 OR place > $3)

-- name: top_refusals
SELECT prefix AS "limit", client, CAST(sum(refusals) AS BIGINT) AS refusals
FROM sf_refusals WHERE minute > $1
GROUP BY prefix, client ORDER BY 3 DESC, 1, 2 LIMIT $2
