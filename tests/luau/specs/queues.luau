local T = require("./harness")

local service = game:GetService("MemoryStoreService")

local function queueOf(name, ids, invisibility)
	local queue = service:GetQueue(name, invisibility)
	for _, id in ids do
		queue:AddWithIdAsync(id, string.upper(id), 600)
	end
	return queue
end

T.case("add, read by priority, and remove", function()
	local queue = service:GetQueue("plain")
	T.equal(select("#", queue:AddAsync("low", 600)), 0)
	queue:AddAsync({ "high" }, 600, 5)
	T.equal({ queue:ReadAsync(3, true, 0) }, {})
	local values, receipt = queue:ReadAsync(3)
	T.equal({ values, type(receipt) }, { { { "high" }, "low" }, "string" })
	T.equal({ queue:GetSizeAsync(), queue:GetSizeAsync(true) }, { 2, 0 })
	T.equal(select("#", queue:RemoveAsync(receipt)), 0)
	T.equal(queue:GetSizeAsync(), 0)
end)

T.case("an invisibility of 0 hides nothing", function()
	local queue = queueOf("peeked", { "a" }, 0)
	T.equal({ (queue:ReadAsync(1)), (queue:ReadAsync(1)) }, { { "A" }, { "A" } })
end)

T.case("waiting readers each get an item of their own", function()
	local queue = service:GetQueue("waited")
	task.delay(0.3, T.together, 5, function(index)
		queue:AddAsync(index, 600)
	end)
	local values = T.together(5, function()
		return queue:ReadAsync(1)[1]
	end)
	table.sort(values)
	T.equal(values, { 1, 2, 3, 4, 5 })
end)

T.case("items by id: remove some, release some, extend the rest", function()
	local queue = queueOf("ids", { "a", "b", "c" })
	T.equal(queue:AddWithIdAsync("a", "again"), false)
	local items, receipt = queue:ReadItemsAsync(3)
	T.equal(items[1], { id = "a", value = "A", priority = 0, deliveries = 1 })
	T.equal(queue:RemoveItemsAsync(receipt, { "a" }), 1)
	T.equal(queue:ReleaseAsync(receipt, { "b" }), 1)
	T.equal(queue:ExtendAsync(receipt, 60), 1)
	T.equal(T.pluck(queue:PeekAsync(9), "id"), { "b" })
	T.equal(queue:ClearAsync(), 2)
end)

T.case("a match with a player who has left is not removed", function()
	local queue = queueOf("match", { "a", "b" })
	local _, receipt = queue:ReadAsync(2)
	T.equal({ queue:CancelAsync("b"), queue:CancelAsync("b") }, { true, false })
	T.equal({ queue:RemoveAllOrNothingAsync(receipt), queue:GetSizeAsync() }, { false, 1 })
end)

T.case("a sharded queue reads as one", function()
	service:GetQueue("sharded"):ShardAsync(3)
	local queue = queueOf("sharded", { "a", "b", "c", "d" })
	local values, receipt = queue:ReadAsync(4, true)
	T.equal({ #values, queue:RemoveItemsAsync(receipt) }, { 4, 4 })
end)
