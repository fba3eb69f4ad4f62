--!strict
-- Reports this game server's player count, on which a universe's quotas depend, and sees pending
-- calls off when the server closes.

local Players = game:GetService("Players")
local RunService = game:GetService("RunService")

local Call = require(script.Parent.Call)
local Client = require(script.Parent.Client)
local Errors = require(script.Parent.Errors)
local Words = require(script.Parent.Words)

-- A report stands for 90 seconds, so one can be lost.
local SHORTEST_INTERVAL, LONGEST_INTERVAL = 25, 40
local SECONDS_AFTER_JOIN = 3
-- Roblox gives a closing server 30.
local CLOSE_SECONDS = 25

local random = Random.new()

local function startReporting(client: Client.Client, serverId: string)
	local due, hasWarned = 0, false

	local function report(players: number)
		due = os.clock() + random:NextNumber(SHORTEST_INTERVAL, LONGEST_INTERVAL)
		local words = `"MS.USERS"{Words.text(serverId, "JobId")},{players}`
		local ok, problem = pcall(Call.run, Client.send, client, words, { isOneShot = true })
		-- An outage has a warning of its own.
		if not ok and not hasWarned and not string.find(problem, "^InternalError") then
			hasWarned = true
			Errors.warn("players", `could not report the player count. {problem}`)
		end
	end

	local function reportIfDue()
		if os.clock() >= due then
			report(#Players:GetPlayers())
		end
	end

	-- A connection instead of a sleeping thread, which would keep scripts/luau running for ever.
	local heartbeat = RunService.Heartbeat:Connect(reportIfDue)
	Players.PlayerAdded:Connect(function()
		due = math.min(due, os.clock() + SECONDS_AFTER_JOIN)
	end)
	-- At once, so that the game's first calls already have their quota.
	task.spawn(reportIfDue)

	game:BindToClose(function()
		local deadline = os.clock() + CLOSE_SECONDS
		heartbeat:Disconnect()
		Call.finishAll(CLOSE_SECONDS)
		-- Only now, because the quota falls with it.
		task.spawn(report, 0)
		Call.finishAll(deadline - os.clock())
	end)
end

return startReporting
