--!strict
-- Types.luau describes these methods.

local Call = require(script.Parent.Call)
local Handle = require(script.Parent.Handle)
local Waiting = require(script.Parent.Waiting)
local Words = require(script.Parent.Words)

type Handle = Handle.Handle

local DEFAULT_INVISIBILITY = 30
local FIELDS = { "id", "value", "priority", "deliveries" }

local Queue = { ClearAsync = Handle.clear, ShardAsync = Handle.shard }

local function idWord(id: any): string
	return Words.text(id, "id")
end

local function receiptWords(receipt: any, ids: any): string
	local option = if ids == nil then "" else `,"IDS"{Words.list(ids, "ids", idWord)}`
	return Words.text(receipt, "receipt") .. option
end

local function add(queue: Handle, value: any, expiration: any, priority: any, option: string): any
	local words = Words.value(value)
	local ttl, seconds = Words.ttl(expiration)
	words ..= ttl .. Words.option("PRIORITY", Words.number, priority) .. option
	return Handle.write(queue, "ADD", words, seconds)
end

function Queue.AddAsync(queue: Handle, value: any, expiration: any, priority: any)
	add(queue, value, expiration, priority, "")
end

function Queue.AddWithIdAsync(
	queue: Handle,
	id: any,
	value: any,
	expiration: any,
	priority: any
): boolean
	return add(queue, value, expiration, priority, `,"ID"{idWord(id)}`) ~= nil
end

function Queue.ReleaseAsync(queue: Handle, receipt: any, ids: any): number
	return Handle.write(queue, "RELEASE", receiptWords(receipt, ids))
end

local function read(queue: Handle, count: any, allOrNothing: any, waitTimeout: any): any
	local words = Words.readCount(count) .. Words.flag("ALL", allOrNothing)
	local hide = Words.finite(queue._invisibility or DEFAULT_INVISIBILITY, "invisibilityTimeout")
	local isEndless = waitTimeout == nil or waitTimeout == math.huge
	local timeout = if isEndless then -1 else Words.finite(waitTimeout, "waitTimeout")
	local command = Handle.command(queue, "READ", `{words},"HIDE",{hide}`)
	return Waiting.read(queue._client, command, hide, timeout, function(receipt)
		Queue.ReleaseAsync(queue, receipt)
	end)
end

function Queue.ReadAsync(queue: Handle, ...: any): ({ any }?, string?)
	local reply = read(queue, ...)
	if reply == nil then
		return nil, nil
	end
	local values = {}
	for index, row in reply[2] do
		values[index] = row[2]
	end
	return values, reply[1]
end

function Queue.ReadItemsAsync(queue: Handle, ...: any): ({ any }?, string?)
	local reply = read(queue, ...)
	if reply == nil then
		return nil, nil
	end
	return Handle.records(reply[2], FIELDS), reply[1]
end

function Queue.RemoveItemsAsync(queue: Handle, receipt: any, ids: any): number
	return Handle.write(queue, "REMOVE", receiptWords(receipt, ids))
end

function Queue.RemoveAsync(queue: Handle, receipt: any)
	if receipt ~= nil then
		Queue.RemoveItemsAsync(queue, receipt)
	end
end

function Queue.RemoveAllOrNothingAsync(queue: Handle, receipt: any): boolean
	return Handle.write(queue, "REMOVE", receiptWords(receipt) .. ',"ALL"') > 0
end

function Queue.ExtendAsync(queue: Handle, receipt: any, seconds: any): number
	local hide = Words.finite(seconds, "seconds")
	return Handle.write(queue, "EXTEND", `{receiptWords(receipt)},{hide}`, hide)
end

function Queue.PeekAsync(queue: Handle, count: any): { any }
	return Handle.records(Handle.read(queue, "PEEK", Words.rangeCount(count)), FIELDS)
end

function Queue.CancelAsync(queue: Handle, id: any): boolean
	return Handle.write(queue, "CANCEL", idWord(id)) == 1
end

function Queue.GetSizeAsync(queue: Handle, excludeInvisible: any): number
	return Handle.read(queue, "SIZE", Words.flag("VISIBLE", excludeInvisible))
end

return Call.class("MemoryStoreQueue", Queue)
