--!strict
-- A guild's shared inventory, with a key for each kind of item. An increment with bounds is one
-- atomic step, so players on different servers can neither take the same potion nor overfill a slot.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local MemoryStoreService: Mayfly.Service = game:GetService("MemoryStoreService")

local SLOT_SIZE = 50
local DAY = 24 * 60 * 60

local bank = MemoryStoreService:GetHashMap("example:inventory")

local function change(item: string, count: number): boolean
	return bank:IncrementAsync(item, count, DAY, 0, SLOT_SIZE) ~= nil
end

bank:ClearAsync()
change("potion", 5)
change("arrow", 45)
print(`10 more arrows {if change("arrow", 10) then "fit" else "do not fit"}`)

local asking, served = 8, 0
for _player = 1, asking do
	task.spawn(function()
		if change("potion", -1) then
			served += 1
		end
		asking -= 1
	end)
end
while asking > 0 do
	task.wait()
end

print(`{served} of 8 players got a potion`)
print(`left: {bank:GetAsync("potion")} potions, {bank:GetAsync("arrow")} arrows`)
