--!strict

local Objects = require("./objects")

local FIRST_USER_ID = 1001

local playerAdded, fireAdded = Objects.signal()
local playerRemoving, fireRemoving = Objects.signal()
local present: { any } = {}
local joined = 0

local Players = {}

function Players.add(userId: number?): any
	local id = userId or FIRST_USER_ID + joined
	joined += 1
	local player = Objects.instance("Player", {
		Name = `Player{id}`,
		DisplayName = `Player{id}`,
		UserId = id,
		User = Objects.new("User", `User({id})`, { Id = id }),
	})
	table.insert(present, player)
	fireAdded(player)
	return player
end

function Players.remove(player: any)
	if table.find(present, player) then
		fireRemoving(player)
		table.remove(present, table.find(present, player))
	end
end

Players.service = Objects.instance("Players", {
	PlayerAdded = playerAdded,
	PlayerRemoving = playerRemoving,
	GetPlayers = function(): { any }
		return table.clone(present)
	end,
	GetPlayerByUserId = function(_: any, userId: number): any
		for _, player in present do
			if player.UserId == userId then
				return player
			end
		end
		return nil
	end,
})

return Players
