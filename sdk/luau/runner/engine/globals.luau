--!strict
-- Luau's own globals and Roblox's, apart from `game`. Every clock follows the scheduler's.

local Host = require("./host")
local Objects = require("./objects")
local Random = require("./random")
local Scheduler = require("./scheduler")

local task = Scheduler.task
local unixTime = Scheduler.unixTime

local function printer(toErrors: boolean): (...any) -> ()
	return function(...)
		local words = {}
		for index = 1, select("#", ...) do
			words[index] = tostring((select(index, ...)))
		end
		Host.writeLine(toErrors, table.concat(words, " "))
	end
end

local gameOs: any = table.clone(os :: any)
gameOs.clock = Scheduler.now
function gameOs.time(date: any): number
	return if date then os.time(date) else math.floor(unixTime())
end

local function newInstance(className: string): any
	if className ~= "BindableEvent" then
		error(`scripts/luau cannot create a {className}`, 2)
	end
	local event, fire = Objects.signal()
	return Objects.instance(className, {
		Event = event,
		Fire = function(_: any, ...: any)
			fire(...)
		end,
		Destroy = function() end,
	})
end

local function dateTimeNow(): any
	local now = unixTime()
	local fields = { UnixTimestamp = math.floor(now), UnixTimestampMillis = math.floor(now * 1000) }
	return Objects.new("DateTime", tostring(fields.UnixTimestampMillis), fields)
end

math.randomseed(Random.seed())

local globals: { [string]: any } = {
	_G = {},
	shared = {},
	os = table.freeze(gameOs),
	task = table.freeze(table.clone(task)),
	print = printer(false),
	warn = printer(true),
	typeof = Objects.typeof,
	tick = unixTime,
	time = Scheduler.now,
	wait = task.wait,
	delay = task.delay,
	spawn = task.defer,
	Enum = Objects.Enum,
	Random = { new = Random.new },
	DateTime = { now = dateTimeNow },
	Instance = { new = newInstance },
	workspace = Objects.instance("Workspace", { GetServerTimeNow = unixTime }),
}
-- selene: allow(global_usage)
for name, value in pairs(_G) do
	globals[name] = globals[name] or value
end

return globals
