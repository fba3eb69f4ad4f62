--!strict
-- What the handles of all three structures share.

local Client = require(script.Parent.Client)
local Errors = require(script.Parent.Errors)
local Words = require(script.Parent.Words)

export type Handle = {
	_client: Client.Client,
	-- What the structure's commands start with: HM, SM or Q.
	_prefix: string,
	-- As the game gave them. They are checked on use, because getting a handle never fails.
	_name: any,
	_invisibility: any,
	_problem: string?,
}

local Handle = {}

function Handle.name(handle: Handle): string
	return if handle._problem then Errors.raise(handle._problem) else Words.name(handle._name)
end

function Handle.command(handle: Handle, verb: string, words: string): string
	return `"{handle._prefix}.{verb}"{Handle.name(handle)}{words}`
end

function Handle.read(handle: Handle, verb: string, words: string): any
	return (Client.send(handle._client, Handle.command(handle, verb, words), {}))
end

function Handle.write(handle: Handle, verb: string, words: string, lifetime: number?): any
	local manner: Client.Manner = { isWrite = true, lifetime = lifetime }
	return (Client.send(handle._client, Handle.command(handle, verb, words), manner))
end

function Handle.clear(handle: Handle): number
	return Handle.write(handle, "CLEAR", "")
end

function Handle.shard(handle: Handle, shards: any)
	local words =
		`"MS.SHARD","{handle._prefix}"{Handle.name(handle)}{Words.number(shards, "shards")}`
	Client.send(handle._client, words, { isWrite = true })
end

-- Turns a reply's rows into records with these fields.
function Handle.records(rows: { { any } }, fields: { string }): { any }
	local records = table.create(#rows)
	for index, row in rows do
		local record = {}
		for position, field in fields do
			record[field] = row[position]
		end
		records[index] = record
	end
	return records
end

return Handle
