--!strict
-- Types.luau describes these methods.

local Call = require(script.Parent.Call)
local Handle = require(script.Parent.Handle)
local Map = require(script.Parent.Map)
local Updates = require(script.Parent.Updates)
local Words = require(script.Parent.Words)
local pagesClass = require(script.Parent.Pages)

type Handle = Handle.Handle

local firstPage = pagesClass("MemoryStoreHashMapPages", { "key", "value" })

local HashMap = {}

function HashMap.GetAsync(map: Handle, key: any): any
	return Handle.read(map, "GET", Words.key(key))
end

function HashMap.UpdateAsync(map: Handle, key: any, transform: any, expiration: any): any
	return (Updates.run(map, key, transform, expiration))
end

function HashMap.ListItemsAsync(map: Handle, count: any): any
	local countWord = Words.rangeCount(count)
	return firstPage(function(cursorOption)
		return Handle.read(map, "LIST", countWord .. cursorOption)
	end)
end

function HashMap.IncrementAsync(
	map: Handle,
	key: any,
	delta: any,
	expiration: any,
	min: any,
	max: any
): number?
	local words = Words.key(key) .. Words.number(delta, "delta")
	local ttl, seconds = Words.ttl(expiration)
	words ..= ttl .. Words.option("MIN", Words.number, min) .. Words.option(
		"MAX",
		Words.number,
		max
	)
	return Handle.write(map, "INCR", words, seconds)
end

return Call.class("MemoryStoreHashMap", Map, HashMap)
