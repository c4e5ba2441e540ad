-- How often a limit refused a client in one minute since 1970, for `limits top`.
CREATE TABLE sf_refusals (
    minute BIGINT NOT NULL,
    prefix TEXT NOT NULL,
    client TEXT NOT NULL,
    refusals BIGINT NOT NULL,
    PRIMARY KEY (minute, prefix, client)
);
