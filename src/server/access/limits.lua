-- One key's limits across replicas, by the rules of limiter.rs and on the server's clock.
-- Times are in microseconds. A budget is stored as the time at which it is full again.
local requests, tokens, running = KEYS[1], KEYS[2], KEYS[3]
local action = ARGV[1]
local MINUTE = 60e6
local clock = redis.call("TIME")
local now = clock[1] * 1e6 + clock[2]

local function refill(budget)
  return math.max((tonumber(redis.call("GET", budget)) or 0) - now, 0)
end

local function store(budget, span)
  redis.call("SET", budget, string.format("%.0f", now + span), "PX", math.ceil(span / 1000) + 1)
end

local function hold(lease, lifetime)
  redis.call("ZADD", running, string.format("%.0f", now + lifetime), lease)
  redis.call("PEXPIRE", running, math.ceil(lifetime / 1000))
end

if action == "charge" then
  store(tokens, math.min(refill(tokens) + ARGV[2], tonumber(ARGV[3])))
  return 0
elseif action == "renew" then
  -- A refused request holds no place, and must not gain one here.
  if redis.call("ZSCORE", running, ARGV[2]) then
    hold(ARGV[2], tonumber(ARGV[3]))
  end
  return 0
end

-- "start". A limit that is not set comes as 0.
local one_request, one_token, most_running = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local requests_refill = one_request > 0 and refill(requests) or 0
local tokens_refill = one_token > 0 and refill(tokens) or 0
local exceeded = ""
redis.call("ZREMRANGEBYSCORE", running, "-inf", string.format("%.0f", now))
if most_running > 0 and redis.call("ZCARD", running) >= most_running then
  exceeded = "concurrency"
elseif tokens_refill + one_token > MINUTE then
  exceeded = "tokens"
elseif requests_refill + one_request > MINUTE then
  exceeded = "requests"
else
  if one_request > 0 then
    requests_refill = requests_refill + one_request
    store(requests, requests_refill)
  end
  if most_running > 0 then
    hold(ARGV[2], tonumber(ARGV[3]))
  end
end
return { exceeded, requests_refill, tokens_refill }
