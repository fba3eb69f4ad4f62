--!strict
-- A sorted map sharded by hand, by user id modulo the number of shards, as Roblox needs past one
-- partition's limits. On Mayfly, ShardAsync does the same behind one name.

local MemoryStoreService = game:GetService("MemoryStoreService")

local SHARDS = 4
local HOUR = 3600

type Entry = { key: string, value: string, sortKey: number }

local function shard(index: number): any
	return MemoryStoreService:GetSortedMap(`example:sharded-map:{index}`)
end

local function setScore(userId: number, name: string, score: number)
	shard(userId % SHARDS):SetAsync(tostring(userId), name, HOUR, score)
end

-- The best of all are among the best of each shard.
local function top(count: number): { Entry }
	local entries: { Entry } = {}
	for index = 0, SHARDS - 1 do
		for _, entry in shard(index):GetRangeAsync(Enum.SortDirection.Descending, count) do
			table.insert(entries, entry)
		end
	end
	table.sort(entries, function(a: Entry, b: Entry)
		return if a.sortKey == b.sortKey then a.key > b.key else a.sortKey > b.sortKey
	end)
	return table.move(entries, 1, math.min(count, #entries), 1, {})
end

for userId = 1, 12 do
	setScore(userId, `player{userId}`, userId * 37 % 100)
end
for rank, entry in top(3) do
	print(`{rank}. {entry.value} {entry.sortKey}`)
end
print(`shard 0 holds {shard(0):GetSizeAsync()} of 12`)
