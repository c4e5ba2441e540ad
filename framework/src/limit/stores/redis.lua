-- The twin of fixed.c and smooth.c. It changes KEYS[1] as they would, and returns the record that
-- the key held before, as {spent, expires, since, state} with its times counted from now. They work
-- out the decision from that.
--
-- A window is a decimal count with a TTL, as rate-limiter-flexible has it. A smooth record is
-- "DIGITS EXPIRES UPDATED", where DIGITS is the state, 15 digits of `since` and 16 of `spent`. In an
-- unmarked record it is `spent` alone. Release 0.2.0 can read both, which a rollout needs.
local key = KEYS[1]
local algorithm, operation = ARGV[1], ARGV[2]
local PINNED, SMOOTH = 2, 4
local COUNT_MAX = 2e15

-- Redis's own error does not say which command a user's ACL lacks.
local function call(command, ...)
  local reply = redis.pcall(command, ...)
  if type(reply) == 'table' and reply.err then error(command .. ' was refused: ' .. reply.err, 0) end
  return reply
end

-- The key's former name, if it has one, may be another app's too, so its count is copied. Redis
-- refuses that name while their slot moves, which must not stop the decision.
local former = ARGV[7]

local function forget()
  call('DEL', key)
  if former then redis.pcall('DEL', former) end
end

if operation == 'forget' then
  forget()
  return {0, 0, 0, 0}
end

if former and call('PTTL', key) == -2 then
  local left = redis.pcall('PTTL', former)
  local inherited = type(left) == 'number' and left > 0 and redis.pcall('GET', former)
  if type(inherited) == 'string' then call('SET', key, inherited, 'PX', string.format('%d', left)) end
end

-- The usual case, in one call less. A value that is no count in range goes on to be read.
local ttl
if algorithm == 'fixed' then
  ttl = call('PTTL', key)
  if ttl > 0 and operation == 'consume' then
    local counted = redis.pcall('INCR', key)
    if type(counted) == 'number' and counted >= 1 and counted <= COUNT_MAX then
      if ARGV[6] ~= '0' and counted == ARGV[3] + 1 then call('PEXPIRE', key, ARGV[6]) end
      return {counted - 1, ttl, ttl, PINNED}
    end
  end
end

local points, amount = tonumber(ARGV[3]), tonumber(ARGV[4])
local window, block = tonumber(ARGV[5]), tonumber(ARGV[6])
local value = ttl ~= -2 and call('GET', key)
local digits, expires, updated = string.match(value or '', '^(%d+) (%d+) (%d+)$')

local function decimal(number) return string.format('%d', number) end

-- Runs the operation on a window that holds `count` for `left` more milliseconds. With
-- `replaces`, the key holds something else, which must give way even if the count stays.
local function run_window(count, left, replaces)
  local new_count, new_left = count, left
  local counts_refusal = operation == 'consume' and algorithm == 'fixed'
  if operation == 'block' then
    new_count, new_left = points + 1, amount
  elseif operation == 'reward' then
    new_count = math.max(count - amount, 0)
  elseif operation == 'charge' or counts_refusal or operation ~= 'read' and count + amount <= points then
    new_count = math.min(count + amount, COUNT_MAX)
    if counts_refusal and new_count == points + 1 and block > 0 then
      new_left = block
    elseif left == 0 then
      new_left = window
    end
  end

  if new_left ~= left or replaces or digits and new_count ~= count then
    call('SET', key, decimal(new_count), 'PX', decimal(new_left))
  elseif new_count ~= count then
    call('SET', key, decimal(new_count), 'KEEPTTL')
  end
  return {count, left, left, PINNED}
end

if not digits and (algorithm == 'fixed' or tonumber(value) and operation ~= 'block') then
  ttl = ttl or call('PTTL', key)
  if ttl == -1 then
    ttl = window
    call('PEXPIRE', key, ARGV[5])
  end
  if ttl > 0 then
    return run_window(math.floor(math.min(math.max(tonumber(value) or 0, 0), COUNT_MAX)), ttl)
  elseif algorithm == 'fixed' then
    return run_window(0, 0)
  end
end

-- (a * b + plus) / divisor and its remainder. Lua's numbers are doubles, which are exact to 2^53.
local function scale(a, b, plus, divisor)
  local product = a * b + plus
  if product < 2 ^ 53 then
    local rest = math.fmod(product, divisor)
    return (product - rest) / divisor, rest
  end
  local whole, rest = 0, 0
  for bit = 52, 0, -1 do
    local sum = 2 * rest + (bit == 0 and plus or 0)
    if a >= 2 ^ bit then a, sum = a - 2 ^ bit, sum + b end
    rest = math.fmod(sum, divisor)
    whole = 2 * whole + (sum - rest) / divisor
  end
  return whole, rest
end

-- The debt, as smooth.c explains it.
local hold, spent, part, life = 0, 0, 0, window

local function time_for(count) return (scale(count, window, points - 1, points)) end

local function time_to(level)
  if spent <= level then return 0 end
  return (scale(spent - level - 1, window, window - part + points - 1, points))
end

local function refill(ms)
  local whole, rest = scale(ms, points, part, window)
  spent, part = spent - whole, rest
end

local function shorten_hold(most)
  local room = points - 1 - spent
  if room < 0 then return end
  local ms = math.min(hold, most, (scale(room, window, part, points)))
  local whole, rest = scale(ms, points, window - 1 - part, window)
  hold, spent, part = hold - ms, spent + whole, window - 1 - rest
end

local function forget_if_paid()
  if spent <= 0 or life <= 0 then spent, part = 0, 0 end
end

local function state_of_part()
  return SMOOTH + (part > 0 and math.floor(part / window * 1e12) + 2 or 0)
end

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local before = {0, 0, 0, 0}
local stepped_back = digits and tonumber(updated) > now
if digits and tonumber(expires) > now then
  -- When Redis's clock steps back, the record moves with it.
  local clock = math.max(now, tonumber(updated))
  if #digits > 31 then
    before = {tonumber(digits:sub(-16)), expires - clock, digits:sub(-31, -17) - clock, tonumber(digits:sub(1, -32))}
    spent, part = before[1], math.floor((before[4] - SMOOTH) * 1e-12 * window)
    if before[3] > 0 then
      hold = before[3]
    else
      life = window + before[3]
      refill(-before[3])
    end
    forget_if_paid()
  else
    local whole, rest = scale(0, 0, tonumber(digits) < points and tonumber(digits) or 0, window)
    hold, spent, part = expires - clock, -whole, rest
    shorten_hold(hold)
    before = {spent, expires - clock, hold, state_of_part()}
  end
end

if algorithm == 'fixed' then
  local count, left = before[1], before[3] + window
  if before[3] > 0 then count, left = points + 1, before[3] end
  if before[2] == 0 or left <= 0 then return run_window(0, 0) end
  return run_window(count, left, operation ~= 'read' and (operation ~= 'take' or left > before[2]))
end

local WAIT_MAX = 1000 * 365 * 24 * 3600 * 1000
local asks = operation == 'consume' or operation == 'take'
local changed = true
if asks and hold == 0 and spent + amount <= points then
  spent = spent + amount
elseif operation == 'block' then
  hold, spent, part = amount, points - 1, 0
elseif operation == 'charge' then
  spent = spent + amount
  if spent > points - (hold > 0 and 1 or 0) then
    local ms = math.min(time_to(points - 1), time_for(amount + 1))
    hold = hold + ms
    if hold > WAIT_MAX then hold, spent, part = WAIT_MAX, points - 1, 0 else refill(ms) end
  end
elseif operation == 'reward' and (hold > 0 or spent > 0) then
  spent = spent - amount
  if hold > 0 then shorten_hold(time_for(amount)) end
else
  changed = false
end

local function store(record)
  local text = string.format('%d%015d%016d %d %d', record[4], now + record[3], record[1], now + record[2], now)
  call('SET', key, text, 'PX', decimal(record[2]))
end

if changed then
  life = window
  forget_if_paid()
end
local left = hold + math.min(time_to(0), math.max(life, 0))
if changed and left == 0 then
  forget()
elseif changed then
  store({spent, left, hold, state_of_part()})
elseif asks and left > before[2] then
  store({before[1], left, before[3], before[4]})
elseif stepped_back and before[2] > 0 then
  store(before)
end
return before
