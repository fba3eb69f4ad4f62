--!strict
-- The game server's allowance of HTTP requests, which all instances share. It is a token bucket
-- whose size and a minute's refill add up to less than the limit, so no 60 seconds can exceed it.

local DEFAULT_PER_MINUTE = 400
local BURST_SHARE = 0.1
local SAFETY_FACTOR = 0.98

local size, refillPerSecond = 0, 0
local tokens, refilledAt = math.huge, os.clock()

local Budget = {}

local function refill()
	local now = os.clock()
	tokens = math.min(size, tokens + (now - refilledAt) * refillPerSecond)
	refilledAt = now
end

function Budget.setLimit(perMinute: number)
	size = math.max(1, perMinute * BURST_SHARE)
	refillPerSecond = (perMinute - size) * SAFETY_FACTOR / 60
end

function Budget.take(): boolean
	refill()
	if tokens < 1 then
		return false
	end
	tokens -= 1
	return true
end

-- Whether a request can be spent on waiting without holding up calls.
function Budget.hasSpare(): boolean
	refill()
	return tokens >= math.max(1, size / 2)
end

Budget.setLimit(DEFAULT_PER_MINUTE)

return Budget
