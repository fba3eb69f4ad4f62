--!strict
-- Runs commands on one server, retrying what is worth retrying. Its functions yield and raise, and
-- may be called only on the module's own threads (see Call).

local HttpService = game:GetService("HttpService")

local Errors = require(script.Parent.Errors)
local Lane = require(script.Parent.Lane)
local Transport = require(script.Parent.Transport)

local RETRY_SECONDS = 10
local FIRST_BACKOFF = 0.2
local LONGEST_BACKOFF = 2
-- Short enough to leave time for a retry.
local TIMEOUT = 5
local MAX_OPEN_REQUESTS = 6
local MAX_PENDING_BYTES = 32 * 1024 * 1024

local THROTTLED: { [string]: boolean } = {
	TotalRequestsOverLimit = true,
	DataStructureRequestsOverLimit = true,
	PartitionRequestsOverLimit = true,
	RequestThrottled = true,
}

export type Client = {
	-- Why no call can work here.
	unusable: string?,
	retries: boolean,
	prompt: Lane.Lane,
	waiting: Lane.Lane,
}

export type Manner = {
	-- A write is sent under a token, which makes its retries safe.
	isWrite: boolean?,
	-- The TTL or invisibility. A reply is of little use once half of that is over.
	lifetime: number?,
	mayWait: boolean?,
	isOneShot: boolean?,
}

local pendingBytes = 0

local Client = {
	LONGEST_WAIT = 1.9,
	waitingSlots = { open = 0, most = 2 } :: Lane.Slots,
}

function Client.new(transport: Transport.Transport, retries: boolean, unusable: string?): Client
	return {
		unusable = unusable,
		retries = retries,
		prompt = Lane.new(transport, { open = 0, most = MAX_OPEN_REQUESTS }, TIMEOUT),
		waiting = Lane.new(
			transport,
			Client.waitingSlots,
			TIMEOUT + math.ceil(Client.LONGEST_WAIT)
		),
	}
end

function Client.backoff(failures: number, jitter: number): number
	return math.min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ^ (failures - 1)) * (1 + jitter) / 2
end

local function textOf(failure: Transport.Result): string
	if failure.error == "ItemValueSizeTooLarge" then
		return Errors.valueTooLarge
	end
	return `{failure.error}: {failure.message}`
end

local function isPassing(failure: Transport.Result): boolean
	local status = failure.error :: string
	return THROTTLED[status] or (status == "InternalError" and not failure.isFinal)
end

local function warnOf(failure: Transport.Result)
	if THROTTLED[failure.error :: string] then
		Errors.warn("throttled", `calls are being throttled. {textOf(failure)}`)
	elseif failure.error == "InternalError" then
		Errors.warn("outage", `requests are failing. {textOf(failure)}`)
	end
end

-- Once a failure has left a write's fate open, a throttled retry must not read as "not done".
local function latestOf(earlier: Transport.Result, later: Transport.Result): Transport.Result
	if earlier.error == "InternalError" and THROTTLED[later.error or ""] then
		return { error = earlier.error, message = earlier.message, retryAfter = later.retryAfter }
	end
	return later
end

-- The server leaves the end of a batch undone when other calls' results have filled its reply.
local function wasCrowdedOut(result: Transport.Result?): boolean
	return result ~= nil
		and result.error == "InvalidRequest"
		and string.find(result.message or "", "^not run") ~= nil
end

-- Sending again for these two causes is no retry: nothing has failed yet.
local function exchange(lane: Lane.Lane, command: Lane.Command): Lane.Answer
	local answer = Lane.exchange(lane, command)
	if answer.wantsNewKey then
		answer = Lane.exchange(lane, command)
	end
	while wasCrowdedOut(answer.result) and answer.position > 1 do
		answer = Lane.exchange(lane, command)
	end
	return answer
end

local function persist(client: Client, command: Lane.Command, manner: Manner): Transport.Result
	local lane = if manner.mayWait then client.waiting else client.prompt
	-- A TTL of 0 is a removal, and an invisibility of 0 a peek: neither goes stale.
	local lifetime = manner.lifetime or 0
	local seconds = if lifetime > 0 then math.min(RETRY_SECONDS, lifetime / 2) else RETRY_SECONDS

	local answer = exchange(lane, command)
	local result = answer.result :: Transport.Result
	command.deadline = command.firstSent + seconds

	local failures = 0
	while result.error and answer.result do
		warnOf(result)
		failures += 1
		local pause = (result.retryAfter or 0) + Client.backoff(failures, answer.jitter)
		local mayRetry = client.retries and not manner.isOneShot
		if not mayRetry or not isPassing(result) or os.clock() + pause > command.deadline then
			break
		end
		task.wait(pause)
		answer = exchange(lane, command)
		result = latestOf(result, answer.result or result)
	end
	return result
end

-- Gives the reply to `words`, and the command with the times at which it was sent.
function Client.send(client: Client, words: string, manner: Manner): (any, Lane.Command)
	if client.unusable then
		Errors.raise(client.unusable)
	elseif pendingBytes + #words > MAX_PENDING_BYTES then
		Errors.raise(Errors.backlogFull)
	end
	local once = if manner.isWrite then `"ONCE","{HttpService:GenerateGUID(false)}",` else ""
	local command: Lane.Command = {
		text = `[{once}{words}]`,
		firstSent = math.huge,
		lastSent = math.huge,
		deadline = math.huge,
		thread = coroutine.running(),
	}

	pendingBytes += #words
	local result = persist(client, command, manner)
	pendingBytes -= #words

	if result.error == nil then
		return result.ok, command
	elseif THROTTLED[result.error] and client.retries then
		Errors.raise(`{Errors.throttled} ({textOf(result)})`)
	end
	return Errors.raise(textOf(result))
end

return Client
