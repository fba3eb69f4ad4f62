-- Faults that users of such stores have met. The server's clock is real, so the cases run at once
-- and wait only for things to come, never for a moment at which they must not have come yet.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local T = require("./harness")
local runner = require("@runner")

local UP, DOWN = Enum.SortDirection.Ascending, Enum.SortDirection.Descending
local TOO_LARGE = "ItemValueSizeTooLarge: The item value size is too large."
local DROPPING_UNIVERSE = 800

local lastUniverse = DROPPING_UNIVERSE

local function report(title, body)
	lastUniverse += 1
	local universe = lastUniverse
	task.spawn(T.case, title, function()
		-- These few requests need no pacing.
		body(T.connect({ universe = universe, requestsPerMinute = 4000 }), universe)
	end)
end

local function giving(...)
	local results = table.pack(...)
	return function()
		return table.unpack(results, 1, results.n)
	end
end

report("binary strings are refused, and UTF-8 with a NUL is kept exactly", function(service)
	local map = service:GetHashMap("m")
	map:SetAsync("k", "old")
	T.matches(T.errorOf(map, "SetAsync", "k", "\0\128\255"), "^InvalidRequest: ")
	T.matches(T.errorOf(map, "UpdateAsync", "k", giving("\0\128\255")), "^InvalidRequest: ")
	T.equal(map:GetAsync("k"), "old")
	map:SetAsync("k\0", "é\0%00😀")
	T.equal(map:GetAsync("k\0"), "é\0%00😀")
end)

report("an update keeps its second result", function(service)
	local map = service:GetSortedMap("m")
	map:SetAsync("k", 1, 600, 10)
	local value, sortKey = map:UpdateAsync("k", function(...)
		T.equal({ ... }, { 1, 10 })
		return 2, 20
	end, 600)
	T.equal({ value, sortKey }, { 2, 20 })
	T.equal({ map:GetAsync("k") }, { 2, 20 })
end)

report("sizes leave out expired items", function(service)
	local hash, sorted = service:GetHashMap("m"), service:GetSortedMap("m")
	local queue = service:GetQueue("q")
	T.together(5, function(index)
		local seconds = if index <= 3 then 1 else 600
		hash:SetAsync(index, 1, seconds)
		sorted:SetAsync(index, 1, seconds)
		queue:AddAsync(1, seconds)
	end)
	task.wait(1.1)
	T.equal({ hash:GetSizeAsync(), sorted:GetSizeAsync(), queue:GetSizeAsync() }, { 2, 2, 2 })
end)

report("a refused write leaves no trace", function(service)
	local map, largest = service:GetSortedMap("m"), string.rep("x", 32766)
	map:SetAsync("k", largest, 600, 1)
	local before = map:GetItemAsync("k")
	T.equal(T.errorOf(map, "UpdateAsync", "k", giving(largest .. "x", 2), 60), TOO_LARGE)
	T.equal(map:GetItemAsync("k"), before)
	T.equal(service:ListStructuresAsync():GetCurrentPage()[1].bytes, 32768 + 1 + 8)
end)

report("an update can keep its deadline", function(service)
	local map = service:GetHashMap("m")
	map:SetAsync("k", 1, 100)
	local deadline = map:GetItemAsync("k").expiresAt
	map:UpdateAsync("k", giving(2), Mayfly.KeepExpiration)
	local item = map:GetItemAsync("k")
	T.equal({ item.value, item.expiresAt }, { 2, deadline })
end)

report("an expiration of 0 is not the default", function(service, universe)
	local locks = { service:GetHashMap("m"), T.connect({ universe = universe }):GetHashMap("m") }
	local winners = {}
	T.together(20, function(client)
		local won = locks[client % 2 + 1]:UpdateAsync("lock", function(holder)
			return if holder then nil else client
		end, 600)
		table.insert(winners, won)
	end)
	T.equal(#winners, 1)
	locks[1]:UpdateAsync("lock", giving(nil), 0)
	T.equal(locks[1]:GetAsync("lock"), winners[1])
	locks[1]:UpdateAsync("lock", giving(winners[1]), 0)
	T.equal(locks[1]:GetAsync("lock"), nil)
end)

report(
	"a waiter gets an item that returns, and the stale receipt removes nothing",
	function(service)
		local brief, queue = service:GetQueue("q", 1), service:GetQueue("q")
		queue:AddAsync("job")
		local _, stale = brief:ReadAsync(1)
		local values, receipt = queue:ReadAsync(1, false, 20)
		T.equal(values, { "job" })
		brief:RemoveAsync(stale)
		T.equal(queue:GetSizeAsync(), 1)
		queue:RemoveAsync(receipt)
		T.equal(queue:GetSizeAsync(), 0)
	end
)

report("a cancelled waiter swallows no item", function(service)
	local queue = service:GetQueue("q", 600)
	local waiter = task.spawn(queue.ReadAsync, queue, 1)
	task.wait(0.7)
	task.cancel(waiter)
	queue:AddAsync("job")
	T.equal(queue:ReadAsync(1, false, 20), { "job" })
end)

report("one can look, leave and hand back", function(service)
	local queue = service:GetQueue("q")
	for _, id in { "a", "b", "c" } do
		queue:AddWithIdAsync(id, id)
	end
	for _ = 1, 2 do
		T.equal(T.pluck(queue:PeekAsync(2), "value"), { "a", "b" })
	end
	queue:CancelAsync("b")
	local first, receipt = queue:ReadAsync(2)
	queue:ReleaseAsync(receipt)
	T.equal({ first, (queue:ReadAsync(2)) }, { { "a", "c" }, { "a", "c" } })
	T.equal(queue:RemoveItemsAsync(receipt), 0)
end)

report("ties do not break paging", function(service)
	local map = service:GetSortedMap("m")
	T.together(250, function(index)
		map:SetAsync(1000 + index, index, 600, 7)
	end)
	for _, direction in { UP, DOWN } do
		local seen, last = 0, nil
		for _, size in { 100, 100, 50, 0 } do
			local lower, upper =
				if direction == UP then last else nil, if direction == UP then nil else last
			local page = map:GetRangeAsync(direction, 100, lower, upper)
			T.equal(#page, size)
			for _, item in page do
				seen, last = seen + 1, item
				T.equal(item.value, if direction == UP then seen else 251 - seen)
			end
		end
	end
end)

report("calls cost the units that they cost on Roblox", function(service)
	local map = service:GetSortedMap("m")
	T.together(7, function(index)
		map:SetAsync(index, index)
	end)
	service:GetHashMap("m"):UpdateAsync("k", giving(1))
	map:GetRangeAsync(UP, 10)
	service:GetSortedMap("empty"):GetRangeAsync(UP, 10)
	-- A cluster's gateways take a moment to agree.
	local deadline = os.clock() + 10
	while service:GetBudgetAsync().unitsUsed < 17 and os.clock() < deadline do
		task.wait(0.2)
	end
	T.equal(service:GetBudgetAsync().unitsUsed, 7 + 2 + 7 + 1)
end)

report("a retry after a lost reply applies once", function()
	local seen, dropped = {}, 0
	runner.intercept(function(request, send)
		local response = send(request)
		if string.find(request.Url, `/{DROPPING_UNIVERSE}/`) then
			local commands = T.commandsOf(request)
			local token = commands[#commands].token
			if token and not seen[token] then
				seen[token], dropped = true, dropped + 1
				error("HttpError: ConnectionClosed", 0)
			end
		end
		return response
	end)
	local service = T.connect({ universe = DROPPING_UNIVERSE })
	local queue, map = service:GetQueue("q"), service:GetHashMap("m")
	queue:AddAsync("job")
	T.equal(map:IncrementAsync("n", 1), 1)
	T.equal(queue:ReadAsync(9, false, 0), { "job" })
	T.equal({ queue:GetSizeAsync(), map:GetAsync("n"), dropped }, { 1, 1, 3 })
end)
