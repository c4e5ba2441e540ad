-- Sends the request in a file, with a new number each time in place of nine @ signs. The arguments are
-- the file, the first number, and how many numbers there are.
dofile(debug.getinfo(1).source:match('@(.*/)') .. '../statuses.lua')
local text, before, after, number, numbers

function init(arguments)
  text, number, numbers = io.open(arguments[1]):read('*a'), tonumber(arguments[2]), tonumber(arguments[3])
  before, after = text:match('^(.-)@@@@@@@@@(.*)$')
end

function request()
  number = (number + 7919) % numbers
  return before and before .. string.format('%09d', number) .. after or text
end
