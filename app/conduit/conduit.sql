-- name: add_profile
INSERT INTO profiles (id, username, canonical) VALUES ($1, $2, $2)

-- name: rename_profile
UPDATE profiles SET username = $2, canonical = $3 WHERE id = $1

-- name: describe_profile
UPDATE profiles
SET bio = CASE WHEN $2 THEN $3 ELSE bio END, image = CASE WHEN $4 THEN $5 ELSE image END
WHERE id = $1

-- name: show_user
SELECT email, CAST($2 AS TEXT) AS token, username, bio, image
FROM profiles JOIN auth_users ON auth_users.id = profiles.id WHERE profiles.id = $1

-- name: show_profile
SELECT username, bio, image,
    EXISTS (SELECT 1 FROM follows WHERE user_id = $2 AND author_id = profiles.id) AS following
FROM profiles WHERE canonical = $1

-- name: follow
INSERT INTO follows (user_id, author_id)
SELECT $2, id FROM profiles WHERE canonical = $1 ON CONFLICT DO NOTHING

-- name: unfollow
DELETE FROM follows
WHERE user_id = $2 AND author_id = (SELECT id FROM profiles WHERE canonical = $1)

-- name: find_article
SELECT id, author_id FROM articles WHERE slug = $1

-- name: add_article
INSERT INTO articles (author_id, created_at, updated_at, slug, title, description, body)
VALUES ($1, $2, $2, $3, $4, $5, $6) RETURNING id

-- name: change_article
UPDATE articles
SET updated_at = $2, slug = CASE WHEN title <> $4 THEN $3 ELSE slug END,
    title = COALESCE($4, title), description = COALESCE($5, description), body = COALESCE($6, body)
WHERE id = $1 RETURNING id

-- name: delete_article
DELETE FROM articles WHERE id = $1

-- name: delete_tags
DELETE FROM tags WHERE article_id = $1

-- name: add_tag
INSERT INTO tags (article_id, place, tag, canonical) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING

-- name: list_tags
SELECT json_agg(tag) AS "tags:list" FROM (
    SELECT min(tag) AS tag
    FROM (SELECT tag, canonical FROM tags ORDER BY article_id DESC LIMIT 1000) AS latest
    GROUP BY canonical ORDER BY count(*) DESC, canonical
) AS popular

-- name: favorite
INSERT INTO favorites (article_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: unfavorite
DELETE FROM favorites WHERE article_id = $1 AND user_id = $2

-- name: show_article
SELECT slug, title, description, body,
    (SELECT json_agg(tag) FROM (SELECT tag FROM tags WHERE article_id = articles.id ORDER BY place) AS own) AS "tagList:list",
    created_at AS "createdAt:time", updated_at AS "updatedAt:time",
    EXISTS (SELECT 1 FROM favorites WHERE user_id = $2 AND article_id = articles.id) AS favorited,
    (SELECT count(*) FROM favorites WHERE article_id = articles.id) AS favoritesCount,
    username AS "author.username", bio AS "author.bio", image AS "author.image",
    EXISTS (SELECT 1 FROM follows WHERE user_id = $2 AND author_id = profiles.id) AS "author.following"
FROM articles JOIN profiles ON profiles.id = author_id WHERE articles.id = $1

-- A list is one of these five, which each read one index by $1, followed by `narrowed`. A single
-- statement in which every filter is optional would read all the articles.

-- name: all_articles
SELECT id FROM articles WHERE $1 IS NULL

-- name: by_tag
SELECT article_id AS id FROM tags WHERE canonical = $1

-- name: by_author
SELECT id FROM articles WHERE author_id = (SELECT id FROM profiles WHERE canonical = $1)

-- name: by_favorite
SELECT article_id AS id FROM favorites WHERE user_id = (SELECT id FROM profiles WHERE canonical = $1)

-- name: by_follower
SELECT id FROM articles WHERE author_id IN (SELECT author_id FROM follows WHERE user_id = $1)

-- With EXISTS, PostgreSQL may read all the articles of the tag first.
-- name: narrowed
SELECT id FROM candidates
WHERE ($2 IS NULL OR (SELECT 1 FROM tags WHERE canonical = $2 AND article_id = candidates.id) = 1)
    AND ($3 IS NULL OR (SELECT canonical FROM articles JOIN profiles ON profiles.id = author_id
                        WHERE articles.id = candidates.id) = $3)

-- name: count_found
SELECT count(*) AS total FROM found

-- name: list_found
SELECT slug, title, description,
    (SELECT json_agg(tag) FROM (SELECT tag FROM tags WHERE article_id = articles.id ORDER BY place) AS own) AS "tagList:list",
    created_at AS "createdAt:time", updated_at AS "updatedAt:time",
    EXISTS (SELECT 1 FROM favorites WHERE user_id = $4 AND article_id = articles.id) AS favorited,
    (SELECT count(*) FROM favorites WHERE article_id = articles.id) AS favoritesCount,
    username AS "author.username", bio AS "author.bio", image AS "author.image",
    EXISTS (SELECT 1 FROM follows WHERE user_id = $4 AND author_id = profiles.id) AS "author.following"
FROM articles JOIN profiles ON profiles.id = author_id
WHERE articles.id IN (SELECT id FROM found ORDER BY id DESC LIMIT $5 OFFSET $6)
ORDER BY articles.id DESC

-- name: add_comment
INSERT INTO comments (article_id, author_id, created_at, body) VALUES ($1, $2, $3, $4) RETURNING id

-- name: list_comments
SELECT comments.id, created_at AS "createdAt:time", created_at AS "updatedAt:time", body,
    username AS "author.username", bio AS "author.bio", image AS "author.image",
    EXISTS (SELECT 1 FROM follows WHERE user_id = $2 AND author_id = profiles.id) AS "author.following"
FROM comments JOIN profiles ON profiles.id = author_id
WHERE article_id = $1

-- name: find_comment
SELECT author_id FROM comments WHERE id = $1 AND article_id = $2

-- name: delete_comment
DELETE FROM comments WHERE id = $1
