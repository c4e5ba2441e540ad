-- A database that has been started already may have counts in a shared store that lack its id.
INSERT INTO sf_facts (name, value) SELECT 'predates-id', 'true' FROM sf_facts WHERE name = 'secret';
