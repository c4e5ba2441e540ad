-- name: add_bookmark
INSERT INTO bookmarks (user_id, url) VALUES ($1, $2) RETURNING url
