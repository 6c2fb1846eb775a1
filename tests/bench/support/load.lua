-- For wrk: posts the body in $CALL, and counts as good only a reply that holds $EXPECTED.
wrk.method = "POST"
wrk.body = os.getenv("CALL")
wrk.headers["Content-Type"] = "application/json"
wrk.headers["Accept"] = "application/json, text/event-stream"
wrk.headers["Mcp-Session-Id"] = os.getenv("SESSION")

local expected = os.getenv("EXPECTED")
local before_id, after_id = wrk.body:match('^(.*"id":)0(.*)$')
local id = 0
local threads = {}
good, bad, example = 0, 0, ""

function setup(thread)
  table.insert(threads, thread)
end

-- Within a session, calls that are under way together need ids of their own.
function request()
  id = id + 1
  return wrk.format(nil, nil, nil, before_id .. id .. after_id)
end

function response(status, headers, body)
  if status == 200 and body:find(expected, 1, true) and not body:find('"isError":true', 1, true) then
    good = good + 1
  else
    bad = bad + 1
    example = status .. " " .. body:sub(1, 300)
  end
end

function done(summary, latency)
  local errors, thread = summary.errors, threads[1]
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("result %d %d %d %d %d %s", thread:get("good"), thread:get("bad") + lost,
    latency:percentile(50), latency:percentile(99), latency.max, thread:get("example")))
end
