--!strict
-- A value that every game server reads is kept under several keys, and each server reads one of
-- them, so that no key reaches its limit of requests. The reads are staggered too.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local MemoryStoreService: Mayfly.Service = game:GetService("MemoryStoreService")

local COPIES = 4
local DAY = 24 * 60 * 60
-- A game would look every 30 seconds or so.
local REFRESH_SECONDS = 0.5

type Event = { version: number, name: string }

local settings = MemoryStoreService:GetHashMap("example:hot-key")

-- With the version, two publishers cannot leave the copies different for good.
local function publish(event: Event)
	for copy = 1, COPIES do
		settings:UpdateAsync(`event:{copy}`, function(current: Event?): Event?
			return if current == nil or current.version < event.version then event else nil
		end, DAY)
	end
end

-- A game server would pick its copy once, at random.
local function watch(server: number, copy: number)
	local stop: () -> ()
	stop = Mayfly.every(REFRESH_SECONDS, function()
		local event: Event? = settings:GetAsync(`event:{copy}`)
		if event and event.version == 2 then
			print(`server {server} sees {event.name} in copy {copy}`)
			stop()
		end
	end)
end

settings:ClearAsync()
publish({ version = 1, name = "a quiet day" })
for server = 1, 6 do
	watch(server, server % COPIES + 1)
end
publish({ version = 2, name = "double gold" })
