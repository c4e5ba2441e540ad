-- name: find_team
SELECT t.name AS team, t.plan, p.streams, p.calls_per_minute, p.tokens_per_minute
FROM members m JOIN teams t ON t.name = m.team JOIN plans p ON p.name = t.plan
WHERE m.user_id = $1

-- name: find_quota
SELECT p.tokens_per_month FROM teams t JOIN plans p ON p.name = t.plan WHERE t.name = $1

-- name: set_team
INSERT INTO teams (name, plan) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET plan = excluded.plan

-- name: add_member
INSERT INTO members (user_id, team) VALUES ($1, $2)
ON CONFLICT (user_id) DO UPDATE SET team = members.team RETURNING team
