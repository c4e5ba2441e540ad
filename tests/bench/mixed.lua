-- Every kind of request in turn, from ever new addresses. The argument is a signed-in Cookie.
dofile(debug.getinfo(1).source:match('@(.*/)') .. 'statuses.lua')
local cookie, sent = nil, 0
local kinds = {
  { 'GET', '/api/ping' },
  { 'GET', '/api/reports', closes = true },
  { 'GET', '/api/me' },
  { 'GET', '/api/notes' },
  { 'GET', '/api/exports' },
  { 'GET', '/account' },
  { 'GET', '/static/steadfast.css' },
  { 'GET', '/nowhere' },
  { 'POST', '/api/notes', '{"title":' },
  { 'POST', '/api/summaries', '{"text":"a few words"}' },
  { 'POST', '/api/login', '{"email":"ada@example.com","password":"wrong"}' },
  { 'POST', '/api/reset', '{"email":"ada@example.com"}' },
  { 'PATCH', '/api/notes/1', '{"body":"changed"}' },
}

function init(arguments)
  cookie = arguments[1]
end

function request()
  sent = sent + 1
  local kind = kinds[sent % #kinds + 1]
  return wrk.format(kind[1], kind[2], {
    Cookie = cookie,
    Connection = kind.closes and 'close' or nil,
    ['Accept-Language'] = ({ 'en', 'de', 'es', 'pl' })[sent % 4 + 1],
    ['Content-Type'] = 'application/json',
    ['X-Forwarded-For'] = string.format('2001:db8:%x:%x::1', sent / 65536, sent % 65536),
  }, kind[3])
end
