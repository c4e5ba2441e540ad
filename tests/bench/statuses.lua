-- For a wrk script: counts responses by status, and prints the counts at the end.
local thread
counts = {}

function setup(started)
  thread = started
end

function response(status)
  counts[status] = (counts[status] or 0) + 1
end

function done()
  for status, count in pairs(thread:get('counts')) do
    print(string.format('status %d %d', status, count))
  end
end
