--!strict
-- Skill-based matchmaking: a queue for each band of skill, and lobby servers that take whole matches
-- from them. A player who leaves is never put into a match, even one that is being formed.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local MemoryStoreService: Mayfly.Service = game:GetService("MemoryStoreService")

local MATCH_SIZE = 2
local SKILL_PER_BAND = 1000
local LONGEST_WAIT = 300

local function queueOf(skill: number): Mayfly.Queue
	return MemoryStoreService:GetQueue(`example:matchmaking:{skill // SKILL_PER_BAND}`)
end

-- The id makes joining twice harmless, and lets the player leave.
local function join(name: string, skill: number)
	queueOf(skill):AddWithIdAsync(name, name, LONGEST_WAIT)
end

local function leave(name: string, skill: number)
	queueOf(skill):CancelAsync(name)
end

-- A real lobby would wait without a time-out, and teleport the players.
local function runLobby(queue: Mayfly.Queue)
	while true do
		local players, receipt = queue:ReadAsync(MATCH_SIZE, true, 1)
		if not (players and receipt) then
			return
		elseif queue:RemoveAllOrNothingAsync(receipt) then
			print(`match: {table.concat(players, " and ")}`)
		else
			-- Someone has left since the read. The others go back to their places.
			queue:ReleaseAsync(receipt)
		end
	end
end

queueOf(0):ClearAsync()
queueOf(1000):ClearAsync()

join("ana", 1500)
join("ben", 400)
join("cy", 1200)
join("cy", 1200)
join("di", 700)
leave("ben", 400)
join("eli", 300)
join("fay", 1900)
join("gus", 1100)

for _lobby = 1, 2 do
	task.spawn(runLobby, queueOf(0))
	task.spawn(runLobby, queueOf(1000))
end
