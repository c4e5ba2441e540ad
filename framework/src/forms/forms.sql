-- name: find_result
SELECT result, expires_at, stored_until FROM sf_form_results WHERE id = $1

-- name: claim_result
INSERT INTO sf_form_results (id, claim, expires_at) VALUES ($1, $2, $4)
ON CONFLICT (id) DO UPDATE SET result = NULL, claim = $2, expires_at = $4
WHERE sf_form_results.expires_at <= $3 AND sf_form_results.stored_until <= $3

-- name: renew_claim
UPDATE sf_form_results SET expires_at = $3 WHERE id = $1 AND claim = $2

-- name: mark_stored
-- It also makes the claim, for a post that could make none at its start.
INSERT INTO sf_form_results (id, claim, expires_at, stored_until) VALUES ($1, $2, $4, $5)
ON CONFLICT (id) DO UPDATE SET result = NULL, claim = $2, stored_until = $5
WHERE sf_form_results.claim = $2 OR (sf_form_results.expires_at <= $3 AND sf_form_results.stored_until <= $3)

-- name: end_claim
-- $5 is 1 to keep the mark of a stored post, or else 0.
UPDATE sf_form_results SET claim = NULL, result = $3, expires_at = $4, stored_until = stored_until * $5
WHERE id = $1 AND claim = $2

-- name: drop_claim
-- It leaves the mark of a stored post if $3 is 1.
DELETE FROM sf_form_results WHERE id = $1 AND claim = $2 AND stored_until * $3 = 0

-- name: sweep_claims
DELETE FROM sf_form_results WHERE expires_at <= $1 AND stored_until <= $1

-- name: sweep_results
UPDATE sf_form_results SET result = NULL WHERE expires_at <= $1 AND result IS NOT NULL

-- name: list_drafts
-- A draft's id is its place, which is a user's page in one browser, and then its name.
SELECT substr(id, 65) AS name, expires_at FROM sf_form_drafts
WHERE owner = $1 AND substr(id, 1, 64) = $2 AND expires_at > $3 ORDER BY expires_at, id

-- name: keep_draft
INSERT INTO sf_form_drafts (id, owner, expires_at, draft) VALUES ($1, $2, $3, $4)
ON CONFLICT (id) DO UPDATE SET draft = $4,
    expires_at = CASE WHEN sf_form_drafts.expires_at > $5 THEN sf_form_drafts.expires_at ELSE $3 END

-- name: trim_drafts
DELETE FROM sf_form_drafts WHERE owner = $1 AND id <> $2 AND id NOT IN (
    SELECT id FROM sf_form_drafts WHERE owner = $1 AND id <> $2 ORDER BY expires_at DESC LIMIT $3)

-- name: find_draft
SELECT draft FROM sf_form_drafts WHERE id = $1 AND expires_at > $2

-- name: move_draft
UPDATE sf_form_drafts SET id = $2, owner = $3 WHERE id = $1

-- name: drop_draft
DELETE FROM sf_form_drafts WHERE id = $1

-- name: sweep_drafts
DELETE FROM sf_form_drafts WHERE expires_at <= $1
