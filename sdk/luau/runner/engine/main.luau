--!strict
-- Builds `game`, runs the file and closes the server. Returns whether all went well.

local Host = require("./host")
local Http = require("./http")
local Objects = require("./objects")
local Players = require("./players")
local Random = require("./random")
local Scheduler = require("./scheduler")
local Scripts = require("./scripts")
local globals = require("./globals")

local CLOSE_SECONDS = 30

local settings = Host.settings
local task = Scheduler.task
local gameId = tonumber(settings.universe)
local onClose: { () -> () } = {}
local shutdownAsked = false

local function constant(value: any): () -> any
	return function()
		return value
	end
end

local function newHeartbeat(): any
	local signal: any, fire: any
	signal, fire = Objects.signal(function(hasListeners)
		Scheduler.onFrame = if hasListeners then fire else nil
	end)
	-- A thread that waits for the next frame keeps the run going; a connection does not.
	local function wait(): number
		return task.wait()
	end
	local members = { Connect = signal.Connect, Once = signal.Once, Wait = wait }
	return Objects.new("RBXScriptSignal", "Signal", members)
end

local services: { [string]: any } = {
	HttpService = Http.service,
	Players = Players.service,
	Workspace = globals.workspace,
	RunService = Objects.instance("RunService", {
		Heartbeat = newHeartbeat(),
		IsStudio = constant(settings.studio),
		IsServer = constant(not settings.client),
		IsClient = constant(settings.client),
		IsRunning = constant(true),
	}),
	ServerScriptService = Objects.instance("ServerScriptService", {}, function(name)
		return if name == "Mayfly"
			then Scripts.instance(settings.module)
			else Scripts.child(Host.dirname(settings.file), name)
	end),
}

local function findService(name: string): any
	if name == "MemoryStoreService" and not services[name] then
		services[name] = Scripts.require(settings.module).new({
			url = settings.url,
			key = Http.service:GetSecret("mayfly"),
			-- As text, because a number would round a large id.
			universe = if gameId == 0 then nil else settings.universe,
		})
	end
	return services[name]
end

globals.game = Objects.instance("DataModel", {
	Name = "Game",
	GameId = gameId,
	PlaceId = gameId,
	JobId = if settings.studio then "" else Random.guid(),
	GetService = function(_: any, name: string): any
		return findService(name)
			or error(`scripts/luau has no {name}: give it one with require("@runner").provide`, 2)
	end,
	BindToClose = function(_: any, callback: () -> ())
		if settings.client then
			error("BindToClose can only be called on the server.", 2)
		end
		table.insert(onClose, callback)
	end,
}, findService)

Scripts.globals = globals
Scripts.aliases["@runner"] = table.freeze({
	addPlayer = Players.add,
	removePlayer = Players.remove,
	cpuSeconds = Host.cpuSeconds,
	url = settings.url,
	provide = function(name: string, service: any)
		services[name] = service
	end,
	intercept = function(interceptor: Http.Interceptor?)
		Http.interceptor = interceptor
	end,
	shutdown = function()
		shutdownAsked = true
	end,
})

local function runFile()
	local function isOver(): boolean
		return Scheduler.failed or Scheduler.signalled or shutdownAsked
	end
	local file = task.spawn(function()
		xpcall(Scripts.run :: any, function(problem)
			Scheduler.fail(debug.traceback(tostring(problem), 2))
		end, settings.file, table.unpack(settings.arguments))
	end)
	Scheduler.run(isOver)
	if not isOver() and coroutine.status(file) ~= "dead" then
		Scheduler.fail(debug.traceback(file, "The file waits for something that can never happen."))
	end
end

local function close()
	for _, player in Players.service:GetPlayers() do
		Players.remove(player)
	end
	local running = #onClose
	for _, callback in table.clone(onClose) do
		task.spawn(function()
			local ok, problem = xpcall(callback :: any, debug.traceback :: (any) -> string)
			running -= 1
			if not ok then
				Scheduler.fail(tostring(problem))
			end
		end)
	end

	local outOfTime = false
	task.delay(CLOSE_SECONDS, function()
		outOfTime = true
		Scheduler.fail(`BindToClose took more than {CLOSE_SECONDS} seconds.`)
	end)
	Scheduler.run(function()
		return running == 0 or outOfTime
	end)
end

for _ = 1, settings.players do
	Players.add()
end
runFile()
close()
return not Scheduler.failed
