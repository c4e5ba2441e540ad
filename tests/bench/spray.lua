-- 2,000 wrong logins a second, each from a new address, at 1,000 accounts in turn.
dofile(debug.getinfo(1).source:match('@(.*/)') .. 'statuses.lua')
local ffi = require('ffi')
ffi.cdef('int clock_gettime(int clock, long *time);')
local time, start, slots, sent = ffi.new('long[2]'), nil, 0, 0

function delay()
  ffi.C.clock_gettime(1, time)
  local now = tonumber(time[0]) * 1000 + tonumber(time[1]) / 1e6
  start, slots = start or now, slots + 1
  return math.max(0, start + slots / 2 - now)
end

function request()
  sent = sent + 1
  return wrk.format('POST', '/api/login', {
    ['Content-Type'] = 'application/x-www-form-urlencoded',
    ['X-Forwarded-For'] = string.format('2001:db8:%x:%x::1', sent / 65536, sent % 65536),
  }, string.format('email=user%d@example.com&password=guess', sent % 1000))
end
