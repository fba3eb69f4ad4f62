--!strict
-- Types.luau describes these methods.

local Call = require(script.Parent.Call)
local Errors = require(script.Parent.Errors)
local Handle = require(script.Parent.Handle)
local Map = require(script.Parent.Map)
local Updates = require(script.Parent.Updates)
local Words = require(script.Parent.Words)

type Handle = Handle.Handle

local FIELDS = { "key", "value", "sortKey", "etag" }

local SortedMap = { UpdateAsync = Updates.run, ShardAsync = Handle.shard }

function SortedMap.GetAsync(map: Handle, key: any): (any, any)
	local reply = Handle.read(map, "GET", Words.key(key)) or {}
	return reply[1], reply[2]
end

local function range(option: string)
	return function(map: Handle, direction: any, count: any, lower: any, upper: any): { any }
		local words = Words.direction(direction)
			.. Words.rangeCount(count)
			.. Words.bounds(lower, upper)
		return Handle.records(Handle.read(map, "RANGE", words .. option), FIELDS)
	end
end

SortedMap.GetRangeAsync = range("")
SortedMap.GetRangeWithEtagsAsync = range(',"WITHETAGS"')

local function setIf(condition: string)
	return function(map: Handle, key: any, value: any, expiration: any, sortKey: any): boolean
		local words = Words.key(key) .. Words.value(value)
		local ttl, seconds = Words.ttl(expiration)
		words ..= `{ttl}{Words.option("SORTKEY", Words.sortKey, sortKey)},"IF","{condition}"`
		return Handle.write(map, "SET", words, seconds) ~= nil
	end
end

SortedMap.SetIfHigherAsync = setIf("HIGHER")
SortedMap.SetIfLowerAsync = setIf("LOWER")

function SortedMap.IncrementAsync(
	map: Handle,
	key: any,
	delta: any,
	value: any,
	expiration: any
): number
	local words = Words.key(key) .. Words.number(delta, "delta") .. Words.value(value)
	local ttl, seconds = Words.ttl(expiration)
	return Handle.write(map, "INCR", words .. ttl, seconds)
end

local function stepWords(step: any): string
	if type(step) ~= "table" then
		Errors.invalid("Each step must be a table.")
	end
	local target = Words.key(step.key) .. Words.etag(step.etag)
	if step.remove then
		return `,"DEL"{target}`
	end
	return `,"SET"{target}{Words.value(step.value)}{Words.sortKey(step.sortKey)}`
end

function SortedMap.CommitAsync(map: Handle, steps: any, expiration: any): boolean
	local ttl, seconds = Words.ttl(expiration)
	return Handle.write(map, "MCAS", ttl .. Words.list(steps, "steps", stepWords), seconds) == 1
end

function SortedMap.CountAsync(map: Handle, lower: any, upper: any): number
	return Handle.read(map, "COUNT", Words.bounds(lower, upper))
end

function SortedMap.GetRankAsync(map: Handle, key: any, direction: any): number?
	return Handle.read(map, "RANK", Words.key(key) .. Words.direction(direction))
end

function SortedMap.GetSliceAsync(map: Handle, direction: any, firstRank: any, count: any): { any }
	local words = Words.direction(direction) .. Words.number(firstRank, "firstRank")
	return Handle.records(Handle.read(map, "SLICE", words .. Words.rangeCount(count)), FIELDS)
end

function SortedMap.GetAroundAsync(
	map: Handle,
	key: any,
	direction: any,
	before: any,
	after: any
): ({ any }?, number?)
	local words = Words.key(key) .. Words.direction(direction)
	words ..= Words.number(before, "before") .. Words.number(after, "after")
	local reply = Handle.read(map, "AROUND", words)
	if reply == nil then
		return nil, nil
	end
	return Handle.records(reply[2], FIELDS), reply[1]
end

return Call.class("MemoryStoreSortedMap", Map, SortedMap)
