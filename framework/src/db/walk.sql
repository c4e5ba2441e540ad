-- Formats for printf. Each begins with the app's query, and names its key column.

-- name: walk_first
SELECT * FROM (%s) AS sf_walked ORDER BY sf_walked."%s"

-- name: walk_on
SELECT * FROM (%s) AS sf_walked WHERE sf_walked."%s" > $%zu ORDER BY sf_walked."%s"

-- name: walk_keyless
SELECT 1 AS found FROM (%s) AS sf_walked WHERE sf_walked."%s" IS NULL
