-- Follows accounts.sql. A square of scattered numbers leans to the low ones, so a few authors write
-- much and a few tags are common. This runs on both databases.
INSERT INTO profiles (id, username, canonical, bio)
SELECT n, 'Writer' || n, 'writer' || n, 'Writes about <C> & other things.' FROM numbers WHERE n BETWEEN 2 AND {accounts};

INSERT INTO articles (author_id, created_at, updated_at, slug, title, description, body)
SELECT 2 + (n * 7919 % 100003) * (n * 7919 % 100003) / 100003 * ({accounts} - 1) / 100003,
    1700000000000 + n * 60000, 1700000000000 + n * 60000, 'article-' || n, 'The article number ' || n,
    'What it is about, in a "sentence" or two.', '{body}'
FROM numbers WHERE n <= {articles} ORDER BY n;

INSERT INTO tags (canonical, article_id, place, tag)
SELECT 'tag' || tag, id, place, 'Tag' || tag
FROM (SELECT id, n AS place, n + 3 * ((id * n * 31 % 101) * (id * n * 31 % 101) / 101) AS tag
      FROM articles, numbers WHERE n <= 3) AS chosen;

INSERT INTO favorites (user_id, article_id)
SELECT DISTINCT 2 + (id * 104729 + n * 7) % ({accounts} - 1), id FROM articles, numbers WHERE n <= 4 AND n <= id % 5;

INSERT INTO follows (user_id, author_id)
SELECT DISTINCT id, 2 + (id * 613 + n * n * 7) % ({accounts} - 1) FROM profiles, numbers WHERE id > 1 AND n <= 5;
