--!strict
-- A lock on a player's data, so that one game server at a time may change it. It expires if its
-- holder crashes. It uses only Roblox's own methods.

local MemoryStoreService = game:GetService("MemoryStoreService")

local LOCK_SECONDS = 30
-- The reply takes time to get here, so rely on a lock for only half its life, and renew it by then.
local SAFE_SECONDS = LOCK_SECONDS / 2

local locks = MemoryStoreService:GetHashMap("example:lock")

-- Takes the lock, or renews it. Gives the os.clock() until which it is safe to use, or nil.
-- A game passes game.JobId as `server`.
local function acquire(userId: number, server: string): number?
	local holder = locks:UpdateAsync(userId, function(current: string?): string?
		return if current == nil or current == server then server else nil
	end, LOCK_SECONDS)
	return if holder then os.clock() + SAFE_SECONDS else nil
end

-- RemoveAsync could remove a lock that another server has taken since. An update can check.
local function release(userId: number, server: string)
	locks:UpdateAsync(userId, function(current: string?): string?
		return if current == server then current else nil
	end, 0)
end

local function try(server: string)
	print(`{server} {if acquire(1001, server) then "has the lock" else "must wait"}`)
end

try("server A")
try("server B")
release(1001, "server B") -- not its lock, so nothing happens
try("server B")
release(1001, "server A")
try("server B")
release(1001, "server B")
