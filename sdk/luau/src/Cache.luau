--!strict
-- Keeps the results of a slow or costly read on this game server for a while.

local Call = require(script.Parent.Call)
local Errors = require(script.Parent.Errors)
local Types = require(script.Parent.Types)

local DEFAULT_SECONDS = 30
-- How many intervals a value outlives its own, to stand in when a refresh fails.
local SPARE_INTERVALS = 4

type Entry = {
	value: any,
	loadedAt: number,
	refreshAt: number,
	-- The threads that wait for the load under way.
	waiting: { thread }?,
}

local function newCache<K, V>(load: (key: K) -> V, interval: number?): Types.Cache<K, V>
	local seconds = interval or DEFAULT_SECONDS
	assert(type(load) == "function", "Mayfly.cache: load must be a function")
	assert(type(seconds) == "number" and seconds > 0, "Mayfly.cache: seconds must be above 0")
	local entries: { [any]: Entry } = {}
	local sweepAt = os.clock() + seconds

	local function isUsable(entry: Entry): boolean
		return os.clock() - entry.loadedAt < seconds * (1 + SPARE_INTERVALS)
	end

	local function sweep()
		sweepAt = os.clock() + seconds
		for key, entry in entries do
			if not entry.waiting and not isUsable(entry) then
				entries[key] = nil
			end
		end
	end

	local function refresh(key: K, entry: Entry, waiting: { thread })
		local ok, result: any = pcall(load, key)
		if ok then
			entry.value, entry.loadedAt = result, os.clock()
		elseif isUsable(entry) then
			Errors.warn("cache", `a cache could not refresh, and gives its last value. {result}`)
			ok, result = true, entry.value
		end
		entry.refreshAt = if ok then os.clock() + seconds else -math.huge
		entry.waiting = nil
		for _, thread in waiting do
			Call.resume(thread, ok, result)
		end
	end

	local cache = {}

	function cache.GetAsync(_: any, key: K): V
		if os.clock() >= sweepAt then
			sweep()
		end
		local entry: Entry = entries[key] or { loadedAt = -math.huge, refreshAt = -math.huge }
		entries[key] = entry
		if os.clock() < entry.refreshAt then
			return entry.value
		end

		local waiting = entry.waiting or {}
		table.insert(waiting, coroutine.running())
		if not entry.waiting then
			entry.waiting = waiting
			task.defer(refresh, key, entry, waiting)
		end
		local ok, result = coroutine.yield()
		if not ok then
			-- As with any failing call, a tight retry loop must let the server run.
			task.wait()
			error(result, 0)
		end
		return result
	end

	function cache.Forget(_: any, key: K)
		entries[key] = nil
	end

	return cache
end

return newCache
