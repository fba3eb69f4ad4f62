--!strict
-- Runs each call on a thread of the module's own. Games cancel their threads at any moment, and
-- that must not strand a turn at a key or a half-done retry.

local Errors = require(script.Parent.Errors)

local MAX_CALLS = 10000

export type Call = {
	caller: thread,
	-- Waiting for items, so that a closing server need not wait for it.
	isIdle: boolean,
	results: { any }?,
}

local running: { [thread]: Call } = {}
local count = 0

local Call = {}

function Call.resume(thread: thread, ...: any)
	if coroutine.status(thread) == "suspended" then
		task.spawn(thread, ...)
	end
end

local function perform(call: Call, method: (...any) -> ...any, ...: any)
	local worker = coroutine.running()
	running[worker] = call
	count += 1
	call.results = table.pack(pcall(method, ...))
	running[worker] = nil
	count -= 1
	Call.resume(call.caller)
end

local function refuse()
	Errors.warn("backlog", Errors.backlogFull)
	Errors.raise(Errors.backlogFull)
end

-- The method starts at once, so it sees its arguments as they are now.
function Call.run(method: (...any) -> ...any, ...: any): ...any
	local call: Call = { caller = coroutine.running(), isIdle = false }
	task.spawn(perform, call, if count < MAX_CALLS then method else refuse, ...)
	while call.results == nil do
		coroutine.yield()
	end

	local results: any = call.results
	if results[1] then
		return table.unpack(results, 2, results.n)
	end
	-- Games retry in tight loops, which would hang the server if no frame passed.
	task.wait()
	error(results[2], 0)
end

-- Makes a metatable, in which each function whose name ends in Async goes through run().
function Call.class(className: string, ...: any): any
	local members: { [string]: any } = { ClassName = className }
	for _, methods in { ... } do
		for name, method in methods do
			members[name] = if string.find(name, "Async$")
				then function(...)
					return Call.run(method, ...)
				end
				else method
		end
	end
	return table.freeze({ __index = members })
end

function Call.current(): Call
	return running[coroutine.running()]
end

-- Waits for the calls that are under way now.
function Call.finishAll(seconds: number)
	local deadline = os.clock() + seconds
	for _, call in table.clone(running) do
		while call.results == nil and not call.isIdle and os.clock() < deadline do
			task.wait()
		end
	end
end

return Call
