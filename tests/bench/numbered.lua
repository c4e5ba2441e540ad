-- numbered.lua PATH FIRST COUNT [HEADER...]: each request has the next of COUNT numbers in place of
-- a %d in PATH, and comes from an address of its own.
dofile(debug.getinfo(1).source:match('@(.*/)') .. 'statuses.lua')
local path, first, count, sent, headers = nil, nil, nil, 0, {}

function init(arguments)
  path, first, count = arguments[1], tonumber(arguments[2]), tonumber(arguments[3])
  for i = 4, #arguments do
    local name, value = arguments[i]:match('(.-): (.*)')
    headers[name] = value
  end
end

function request()
  local number = first + sent % count
  sent = sent + 1
  headers['X-Forwarded-For'] = string.format('10.%d.%d.%d', number / 65536, number / 256 % 256, number % 256)
  return wrk.format('GET', path:format(number), headers)
end
