-- Facts about the installation, such as the fingerprint of its secret.
CREATE TABLE sf_facts (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
