-- Cases print a line of JSON each, which support.mjs turns into subtests.

local HttpService = game:GetService("HttpService")
local Mayfly = require(game:GetService("ServerScriptService").Mayfly)
local runner = require("@runner")

local T = {}

local function show(value)
	if type(value) ~= "table" then
		return if type(value) == "string" then string.format("%q", value) else tostring(value)
	end
	local members = {}
	for key, member in value do
		table.insert(members, `{show(key)}={show(member)}`)
	end
	table.sort(members)
	return `\{{table.concat(members, ", ")}}`
end

function T.case(title, body)
	local ok, failure = xpcall(body, debug.traceback)
	print(
		HttpService:JSONEncode({ title = title, failure = if ok then nil else tostring(failure) })
	)
end

function T.equal(actual, expected)
	if show(actual) ~= show(expected) then
		error(`expected {show(expected)}, got {show(actual)}`, 2)
	end
end

function T.between(actual, least, most)
	if not (actual >= least and actual <= most) then
		error(`expected {least} to {most}, got {actual}`, 2)
	end
end

-- What `object:method(...)` raises.
function T.errorOf(object, method, ...)
	local ok, problem = pcall(object[method], object, ...)
	return if ok then error(`{method} did not fail`, 2) else problem
end

function T.matches(text, pattern)
	if not string.find(text, pattern) then
		error(`{show(text)} does not match {pattern}`, 2)
	end
end

-- Runs `body(index)` on `count` threads at once, and gives their results.
function T.together(count, body)
	local results, left, failure = {}, count, nil
	for index = 1, count do
		task.spawn(function()
			local ok, result = xpcall(body, debug.traceback, index)
			results[index], failure = result, if ok then failure else result
			left -= 1
		end)
	end
	while left > 0 do
		task.wait()
	end
	return if failure then error(failure, 0) else results
end

function T.pluck(records, field)
	local values = {}
	for index, record in records do
		values[index] = record[field]
	end
	return values
end

function T.connect(options)
	local all = { url = runner.url, key = HttpService:GetSecret("mayfly") }
	for name, value in options or {} do
		all[name] = value
	end
	return Mayfly.new(all)
end

-- Gives a request's commands without their ONCE, whose token becomes the field `token`.
function T.commandsOf(request)
	local commands = HttpService:JSONDecode(request.Body).commands
	for index, words in commands do
		if words[1] == "ONCE" then
			commands[index] = table.move(words, 3, #words, 1, { token = words[2] })
		end
	end
	return commands
end

return T
