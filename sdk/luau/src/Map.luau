--!strict
-- The methods that both kinds of map have. Types.luau describes them.

local Errors = require(script.Parent.Errors)
local Handle = require(script.Parent.Handle)
local Words = require(script.Parent.Words)

type Handle = Handle.Handle

local Map = { ClearAsync = Handle.clear }

local function itemOf(row: any): any
	return row and { value = row[1], sortKey = row[2], etag = row[3], expiresAt = row[4] / 1000 }
end

function Map.SetAsync(map: Handle, key: any, value: any, expiration: any, sortKey: any): boolean
	local words = Words.key(key) .. Words.value(value)
	local ttl, seconds = Words.ttl(expiration)
	if map._prefix == "SM" then
		words ..= Words.option("SORTKEY", Words.sortKey, sortKey)
	end
	return Handle.write(map, "SET", words .. ttl, seconds) == 1
end

function Map.RemoveAsync(map: Handle, key: any)
	Handle.write(map, "DEL", Words.key(key))
end

function Map.GetSizeAsync(map: Handle): number
	return Handle.read(map, "SIZE", "")
end

function Map.GetItemAsync(map: Handle, key: any): any
	return itemOf(Handle.read(map, "ITEM", Words.key(key)))
end

function Map.CompareAndSetAsync(
	map: Handle,
	key: any,
	etag: any,
	value: any,
	expiration: any,
	sortKey: any
): (string?, any)
	local words = Words.key(key) .. Words.etag(etag) .. Words.value(value)
	local ttl, seconds = Words.ttlOrKeep(expiration)
	words ..= ttl .. Words.option("SORTKEY", Words.sortKey, sortKey)
	local reply = Handle.write(map, "CAS", words, seconds)
	if reply[1] == 1 then
		return reply[2], nil
	end
	return nil, itemOf(reply[2])
end

-- Tells whether the item was there, with the etag if `words` name one.
local function writeIfMatching(map: Handle, verb: string, words: string, lifetime: number?): boolean
	local ok, reply = pcall(Handle.write, map, verb, words, lifetime)
	if not ok and not Errors.isConflict(reply) then
		error(reply, 0)
	end
	return reply == 1
end

function Map.CompareAndRemoveAsync(map: Handle, key: any, etag: any): boolean
	return writeIfMatching(map, "DEL", `{Words.key(key)},"ETAG"{Words.text(etag, "etag")}`)
end

function Map.TouchAsync(map: Handle, key: any, expiration: any, etag: any): boolean
	local seconds = Words.seconds(expiration)
	local words = `{Words.key(key)},{seconds}{Words.option("ETAG", Words.text, etag)}`
	return writeIfMatching(map, "TOUCH", words, seconds)
end

return Map
