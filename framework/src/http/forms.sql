-- name: find_result
SELECT result FROM sf_form_results WHERE id = $1 AND expires_at > $2

-- name: claim_result
INSERT INTO sf_form_results (id, expires_at) VALUES ($1, $3)
ON CONFLICT (id) DO UPDATE SET result = NULL, expires_at = $3 WHERE sf_form_results.expires_at <= $2

-- name: keep_result
UPDATE sf_form_results SET result = $2, expires_at = $3 WHERE id = $1

-- name: drop_result
DELETE FROM sf_form_results WHERE id = $1

-- name: sweep_results
DELETE FROM sf_form_results WHERE expires_at <= $1

-- name: keep_draft
INSERT INTO sf_form_drafts (id, owner, expires_at, draft) VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET expires_at = $3, draft = $4

-- name: trim_drafts
DELETE FROM sf_form_drafts WHERE owner = $1 AND id <> $2 AND id NOT IN (
    SELECT id FROM sf_form_drafts WHERE owner = $1 AND id <> $2 ORDER BY expires_at DESC LIMIT $3)

-- name: find_draft
SELECT draft, expires_at FROM sf_form_drafts WHERE id = $1 AND expires_at > $2

-- name: shorten_draft
UPDATE sf_form_drafts SET expires_at = $2 WHERE id = $1

-- name: drop_draft
DELETE FROM sf_form_drafts WHERE id = $1

-- name: sweep_drafts
DELETE FROM sf_form_drafts WHERE expires_at <= $1
