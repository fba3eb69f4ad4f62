--!strict
-- A global leaderboard that keeps each player's best score, and shows their rank and neighbours.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local MemoryStoreService: Mayfly.Service = game:GetService("MemoryStoreService")

local BEST_FIRST = Enum.SortDirection.Descending
local WEEK = 7 * 24 * 60 * 60

local board = MemoryStoreService:GetSortedMap("example:leaderboard")

local function submit(name: string, score: number)
	board:SetIfHigherAsync(name, { name = name }, WEEK, score)
end

local function show(entries: { Mayfly.SortedMapEntry }, firstRank: number)
	for index, entry in entries do
		print(`{firstRank + index - 1}. {entry.value.name} {entry.sortKey}`)
	end
end

board:ClearAsync()
for index, name in { "ana", "ben", "cy", "di", "eli", "fay", "gus" } do
	submit(name, 1000 - 100 * index)
end
submit("gus", 550) -- a new best
submit("ana", 10) -- a bad round changes nothing

print("Top three")
show(board:GetRangeAsync(BEST_FIRST, 3), 1)

print(`gus is number {board:GetRankAsync("gus", BEST_FIRST)} of {board:GetSizeAsync()}`)
local neighbours, firstRank = board:GetAroundAsync("gus", BEST_FIRST, 1, 1)
if neighbours and firstRank then
	show(neighbours, firstRank)
end
