-- The unique index on the name is in the order of bytes already.
SELECT 1;
