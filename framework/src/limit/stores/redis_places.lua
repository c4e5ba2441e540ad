-- The twin of places.c. KEYS[1] is "places PERIOD CURRENT PREVIOUS".
local PERIOD_MS = 5000
local strays, added, cap = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = redis.call('GET', KEYS[1]) or ''
local stored_period, stored_current, stored_previous = string.match(stored, '^places (%d+) (%d+) (%d+)$')
local period = math.floor(now / PERIOD_MS)
if tonumber(stored_period) == period + 1 then period = period + 1 end

local function moved(from, current, previous)
  if tonumber(from) == period then return tonumber(current), tonumber(previous) end
  return 0, tonumber(from) == period - 1 and tonumber(current) or 0
end

local current, previous = moved(stored_period, stored_current, stored_previous)
local removed_current, removed_previous = moved(ARGV[1], ARGV[2], ARGV[3])
current = math.max(current - removed_current, 0) - strays
previous = math.max(previous - removed_previous + math.min(current, 0), 0)
current = math.max(current, 0) + added

local held = current + previous
if held < cap then current = current + 1 end

local record = string.format('places %d %d %d', period, current, previous)
if current + previous == 0 then
  redis.call('DEL', KEYS[1])
elseif record ~= stored then
  redis.call('SET', KEYS[1], record, 'PX', string.format('%d', (period + 2) * PERIOD_MS - now))
end
return {period, (period + 1) * PERIOD_MS - now, held}
