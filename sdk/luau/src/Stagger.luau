--!strict
-- Periodic calls that game servers do not all make in the same second.

local Errors = require(script.Parent.Errors)

local DRIFT = 0.1

local random = Random.new()

-- Calls `callback` about every `seconds`, starting at a random point of the first interval. Calls
-- never overlap. Gives the function that stops them.
local function every(seconds: number, callback: () -> ()): () -> ()
	assert(type(seconds) == "number" and seconds > 0, "Mayfly.every: seconds must be above 0")
	assert(type(callback) == "function", "Mayfly.every: callback must be a function")
	local isStopped = false
	local timer: thread? = nil

	local function run()
		timer = nil
		local due = os.clock() + seconds * random:NextNumber(1 - DRIFT, 1 + DRIFT)
		local ok, problem = pcall(callback :: () -> ...any)
		if not ok then
			Errors.warn("every", `a periodic call failed. {problem}`)
		end
		if not isStopped then
			timer = task.delay(math.max(0, due - os.clock()), run)
		end
	end

	timer = task.delay(random:NextNumber(0, seconds), run)
	return function()
		isStopped = true
		if timer then
			task.cancel(timer)
			timer = nil
		end
	end
end

return every
