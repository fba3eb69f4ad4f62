--!strict
-- The game's files as instances, and `require`.

local Host = require("./host")
local Objects = require("./objects")
local task = require("./scheduler").task

type Module = { loader: thread?, ok: boolean, result: any }

local instances: { [string]: any } = {}
local paths: { [any]: string } = {}
local modules: { [string]: Module } = {}

local Scripts = {
	-- The globals of every script.
	globals = {} :: { [string]: any },
	-- What `require("@name")` gives.
	aliases = {} :: { [string]: any },
}

function Scripts.child(folder: string, name: string): any
	local path = Host.findChild(folder, name)
	return path and Scripts.instance(path)
end

function Scripts.instance(path: string): any
	if instances[path] then
		return instances[path]
	end
	local isScript = Host.isFile(path)
	local stem = if isScript then string.gsub(path, "%.luau?$", "") else path
	stem = string.gsub(stem, "/init$", "")

	local function find(name: string): any
		if name ~= "Parent" then
			return Scripts.child(stem, name)
		end
		local folder = Host.dirname(stem)
		return Scripts.instance(Host.findChild(folder, "init") or folder)
	end

	local className = if isScript then "ModuleScript" else "Folder"
	instances[path] = Objects.instance(className, { Name = Host.basename(stem) }, find)
	paths[instances[path]] = path
	return instances[path]
end

function Scripts.run(path: string, ...: any): ...any
	local function requireFrom(target: any): any
		if Scripts.aliases[target] then
			return Scripts.aliases[target]
		end
		local file = if type(target) == "string"
			then Host.findModule(path, target)
			else paths[target]
		if not file or not Host.isFile(file) then
			error(`require: no module "{target}"`, 2)
		end
		return Scripts.require(file :: string)
	end

	local chunk = Host.compile(path)
	if type(chunk) == "string" then
		error(chunk, 0)
	end
	local environment = table.clone(Scripts.globals)
	environment.script = Scripts.instance(path)
	environment.require = requireFrom
	return (setfenv(chunk, environment) :: any)(...)
end

function Scripts.require(path: string): any
	local module: Module = modules[path] or { loader = coroutine.running(), ok = false }
	if not modules[path] then
		modules[path] = module
		module.ok, module.result = pcall(Scripts.run, path)
		module.loader = nil
	elseif module.loader == coroutine.running() then
		error(`require: {path} requires itself, directly or not`, 0)
	end
	while module.loader do
		task.wait()
	end
	return if module.ok then module.result else error(module.result, 0)
end

return Scripts
