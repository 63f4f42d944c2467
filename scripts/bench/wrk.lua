-- Arguments, after wrk's "--":
--   keep-alive FILE HEADERS   visit the codes in FILE
--   close FILE HEADERS        the same, with a connection for each request
--   create KEY SEED           create links to new 120-byte destinations

-- Requests are made beforehand, or the pauses of Lua's collector would be most of the tail.
local function visits(connection, file, headers)
  local requests, at = {}, 0
  local rest = " HTTP/1.1\r\nConnection: " .. connection .. "\r\n" .. headers .. "\r\n"
  for code in io.lines(file) do requests[#requests + 1] = "GET /" .. code .. rest end
  collectgarbage("stop")
  return function()
    at = at % #requests + 1
    return requests[at]
  end
end

local function creates(key, seed)
  local headers, n = { ["Authorization"] = "Bearer " .. key, ["Content-Type"] = "application/json" }, 0
  return function()
    n = n + 1
    local url = string.format("https://www.site%d.example/new/%s/%d?id=", n % 10000, seed, n)
    return wrk.format("POST", "/v1/urls", headers, '{"longUrl":"' .. url .. string.rep("x", 120 - #url) .. '"}')
  end
end

local next_request

function init(args)
  next_request = args[1] == "create" and creates(args[2], args[3]) or visits(args[1], args[2], args[3])
end

function request() return next_request() end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format('{"requests": %d, "errors": %d, "seconds": %f, "p99": %f}\n', summary.requests,
    e.connect + e.read + e.write + e.status + e.timeout, summary.duration / 1e6, latency:percentile(99) / 1e3))
end
