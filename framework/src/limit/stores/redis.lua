-- The twin of fixed.c and smooth.c. It changes KEYS[1] as they would, and returns the count and the
-- milliseconds that the key held before, from which they work out the decision. Lua's numbers are
-- doubles, so the caller does every multiplication.
local key = KEYS[1]
local algorithm, operation = ARGV[1], ARGV[2]

-- Redis's own error does not say which command a user's ACL lacks.
local function call(command, ...)
  local reply = redis.pcall(command, ...)
  if type(reply) == 'table' and reply.err then error(command .. ' was refused: ' .. reply.err, 0) end
  return reply
end

if operation == 'forget' then
  call('DEL', key)
  return {0, 0}
end

-- The key is a decimal count with a TTL, as rate-limiter-flexible has it.
if algorithm == 'fixed' then
  local COUNT_MAX = 2e15

  local ttl, count = call('PTTL', key), 0
  if ttl == -1 then
    ttl = tonumber(ARGV[5])
    call('PEXPIRE', key, ARGV[5])
  end
  -- The usual case, in one call less. A value that is no count in range goes on to be mended.
  if ttl > 0 and operation == 'consume' then
    local counted = redis.pcall('INCR', key)
    if type(counted) == 'number' and counted >= 1 and counted <= COUNT_MAX then
      if ARGV[6] ~= '0' and counted == ARGV[3] + 1 then call('PEXPIRE', key, ARGV[6]) end
      return {counted - 1, ttl}
    end
  end

  local points, amount = tonumber(ARGV[3]), tonumber(ARGV[4])
  local window, block = tonumber(ARGV[5]), tonumber(ARGV[6])
  if ttl > 0 then
    count = math.min(math.max(tonumber(call('GET', key)) or 0, 0), COUNT_MAX)
  else
    ttl = 0
  end

  local new_count, new_ttl = count, nil
  if operation == 'block' then
    new_count, new_ttl = points + 1, amount
  elseif operation == 'reward' then
    new_count = math.max(count - amount, 0)
  elseif operation ~= 'read' then
    new_count = math.min(count + amount, COUNT_MAX)
    if operation == 'consume' and new_count == points + 1 and block > 0 then
      new_ttl = block
    elseif ttl == 0 then
      new_ttl = window
    end
  end

  if new_ttl then
    call('SET', key, string.format('%d', new_count), 'PX', string.format('%d', new_ttl))
  elseif new_count ~= count then
    call('SET', key, string.format('%d', new_count), 'KEEPTTL')
  end
  return {count, ttl}
end

-- The key is "slack expires updated". A debt is a pair (ms, slack), as step.h explains.
local points, amount_ms, amount_slack = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local tolerated_ms, tolerated_slack = tonumber(ARGV[6]), tonumber(ARGV[7])
local WAIT_MAX = 1000 * 365 * 24 * 3600 * 1000

local function plus(a_ms, a_slack, b_ms, b_slack)
  local ms, slack = a_ms + b_ms, a_slack + b_slack
  if slack >= points then ms, slack = ms - 1, slack - points end
  if ms > WAIT_MAX then return WAIT_MAX, 0 end
  return ms, slack
end

local function minus(a_ms, a_slack, b_ms, b_slack)
  local ms, slack = a_ms - b_ms, a_slack - b_slack
  if slack < 0 then ms, slack = ms + 1, slack + points end
  if ms <= 0 then return 0, 0 end
  return ms, slack
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored_slack, expires, updated = string.match(call('GET', key) or '', '^(%d+) (%d+) (%d+)$')
local stepped_back = updated and tonumber(updated) > now
local ms, slack = 0, 0
if expires and tonumber(expires) > now then
  ms = expires - math.max(now, updated)
  slack = tonumber(stored_slack) < points and tonumber(stored_slack) or 0
end

local new_ms, new_slack = ms, slack
if operation == 'block' then
  new_ms, new_slack = plus(tolerated_ms, tolerated_slack, amount_ms, amount_slack)
elseif operation == 'reward' then
  new_ms, new_slack = minus(ms, slack, amount_ms, amount_slack)
elseif operation == 'charge' or
    operation == 'consume' and minus(ms, slack, tolerated_ms, tolerated_slack) == 0 then
  new_ms, new_slack = plus(ms, slack, amount_ms, amount_slack)
end

if new_ms == 0 and ms > 0 then
  call('DEL', key)
elseif new_ms ~= ms or new_slack ~= slack or stepped_back then
  local record = string.format('%d %d %d', new_slack, now + new_ms, now)
  call('SET', key, record, 'PX', string.format('%d', new_ms))
end
return {slack, ms}
