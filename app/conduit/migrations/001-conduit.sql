-- A name or a tag is shown as it was typed, and compared by its canonical form.
CREATE TABLE profiles (
    id BIGINT PRIMARY KEY REFERENCES auth_users (id) ON DELETE CASCADE,
    username TEXT NOT NULL,
    canonical TEXT NOT NULL UNIQUE,
    bio TEXT,
    image TEXT
) STRICT;

CREATE TABLE follows (
    user_id BIGINT NOT NULL REFERENCES profiles (id) ON DELETE CASCADE,
    author_id BIGINT NOT NULL REFERENCES profiles (id) ON DELETE CASCADE,
    PRIMARY KEY (user_id, author_id)
) STRICT;
CREATE INDEX follows_by_author ON follows (author_id);

-- The newest article has the highest id.
CREATE TABLE articles (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    author_id BIGINT NOT NULL REFERENCES profiles (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    slug TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX articles_by_author ON articles (author_id, id);

CREATE TABLE tags (
    canonical TEXT NOT NULL,
    article_id BIGINT NOT NULL REFERENCES articles (id) ON DELETE CASCADE,
    place BIGINT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (canonical, article_id)
) STRICT;
CREATE INDEX tags_by_article ON tags (article_id, place);

CREATE TABLE favorites (
    user_id BIGINT NOT NULL REFERENCES profiles (id) ON DELETE CASCADE,
    article_id BIGINT NOT NULL REFERENCES articles (id) ON DELETE CASCADE,
    PRIMARY KEY (user_id, article_id)
) STRICT;
CREATE INDEX favorites_by_article ON favorites (article_id);

CREATE TABLE comments (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    article_id BIGINT NOT NULL REFERENCES articles (id) ON DELETE CASCADE,
    author_id BIGINT NOT NULL REFERENCES profiles (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX comments_by_article ON comments (article_id, id);
CREATE INDEX comments_by_author ON comments (author_id);
