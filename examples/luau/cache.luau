--!strict
-- Two caches in front of a slow store, such as a data store: a hash map that all game servers
-- share, and before that a few seconds of this server's own memory.

local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local MemoryStoreService: Mayfly.Service = game:GetService("MemoryStoreService")

local SHARED_SECONDS = 300
local LOCAL_SECONDS = 10

local slowReads = 0
local slowStore = { ana = { level = 12 }, ben = { level = 3 } } :: { [string]: any }

local function readSlowly(name: string): any
	slowReads += 1
	task.wait(0.2)
	return slowStore[name]
end

local profiles = MemoryStoreService:GetHashMap("example:cache")

local function readShared(name: string): any
	local cached = profiles:GetAsync(name)
	if cached ~= nil then
		return cached
	end
	local profile = readSlowly(name)
	if profile ~= nil then
		-- Only if still absent: what a save has put there meanwhile is newer.
		profiles:CompareAndSetAsync(name, nil, profile, SHARED_SECONDS)
	end
	return profile
end

local function save(name: string, profile: any)
	slowStore[name] = profile
	profiles:SetAsync(name, profile, SHARED_SECONDS)
end

profiles:ClearAsync()
local thisServer = Mayfly.cache(readShared, LOCAL_SECONDS)
local otherServer = Mayfly.cache(readShared, LOCAL_SECONDS)

for _ = 1, 100 do
	thisServer:GetAsync("ana")
end
print(`another server sees level {otherServer:GetAsync("ana").level}`)

save("ana", { level = 13 })
thisServer:Forget("ana")
print(`after a save, level {thisServer:GetAsync("ana").level}`)
print(`102 reads, {slowReads} from the slow store`)
