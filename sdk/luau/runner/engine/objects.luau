--!strict
-- Instances, events and Roblox's other data types: userdata, as in the engine, so that code which
-- stores one or misspells a member fails here too.

local task = require("./scheduler").task

type Members = { [string]: any }

local typeNames: { [any]: string } = setmetatable({}, { __mode = "k" }) :: any

local Objects = {}

function Objects.typeof(value: any): string
	return typeNames[value] or typeof(value)
end

-- `findOther` is asked for what `members` lacks.
function Objects.new(
	typeName: string,
	text: string,
	members: Members,
	findOther: ((name: string) -> any)?
): any
	local object = newproxy(true)
	local meta = getmetatable(object)
	function meta.__index(_: any, name: string): any
		local member = members[name]
		if member == nil and findOther then
			member = findOther(name)
		end
		if member == nil then
			error(`{name} is not a valid member of {text} in scripts/luau`, 2)
		end
		return member
	end
	function meta.__tostring(): string
		return text
	end
	typeNames[object] = typeName
	return object
end

function Objects.instance(className: string, members: Members, findChild: ((string) -> any)?): any
	local function child(_: any, name: string): any
		return if findChild then findChild(name) else nil
	end
	members.ClassName = className
	members.Name = members.Name or className
	members.FindFirstChild = child
	function members.WaitForChild(_: any, name: string): any
		return child(nil, name) or error(`{members.Name} will never have a child "{name}"`, 2)
	end
	function members.IsA(_: any, name: string): boolean
		return name == className or name == "Instance"
	end
	return Objects.new("Instance", members.Name, members, findChild)
end

-- Gives an event, and the function that fires it. `onChange` learns whether anything listens.
function Objects.signal(onChange: ((hasListeners: boolean) -> ())?): (any, (...any) -> ())
	type Listener = { handler: any, connection: any }
	local listeners: { Listener } = {}

	local function connect(_: any, handler: any): any
		local connection = { Connected = true }
		local listener = { handler = handler, connection = connection }
		function connection.Disconnect()
			if connection.Connected then
				connection.Connected = false
				table.remove(listeners, table.find(listeners, listener))
				if onChange then
					onChange(#listeners > 0)
				end
			end
		end
		table.insert(listeners, listener)
		if onChange then
			onChange(true)
		end
		return Objects.new("RBXScriptConnection", "Connection", connection)
	end

	local function once(_: any, handler: any): any
		local connection: any
		connection = connect(nil, function(...)
			connection:Disconnect()
			if type(handler) == "function" or coroutine.status(handler) ~= "dead" then
				task.spawn(handler, ...)
			end
		end)
		return connection
	end

	local function wait(): ...any
		once(nil, coroutine.running())
		return coroutine.yield()
	end

	local function fire(...: any)
		for _, listener in table.clone(listeners) do
			if listener.connection.Connected then
				task.spawn(listener.handler, ...)
			end
		end
	end

	local members = { Connect = connect, Once = once, Wait = wait }
	return Objects.new("RBXScriptSignal", "Signal", members), fire
end

local function enum(name: string, items: { string }): any
	local members = {}
	for index, item in items do
		local fields = { Name = item, Value = index - 1 }
		members[item] = Objects.new("EnumItem", `Enum.{name}.{item}`, fields)
	end
	return Objects.new("Enum", name, members)
end

Objects.Enum = Objects.new("Enums", "Enum", {
	SortDirection = enum("SortDirection", { "Ascending", "Descending" }),
	HttpCompression = enum("HttpCompression", { "None", "Gzip" }),
	HttpContentType = enum("HttpContentType", {
		"ApplicationJson",
		"ApplicationXml",
		"ApplicationUrlEncoded",
		"TextPlain",
		"TextXml",
	}),
})

return Objects
