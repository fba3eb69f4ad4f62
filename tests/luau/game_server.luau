-- One game server of faults.mjs. It bids, matches, takes stock and locks all at once, and prints
-- what it was told as lines of JSON.

local HttpService = game:GetService("HttpService")
local service = game:GetService("MemoryStoreService")

local server, lockSeconds = ...
lockSeconds = tonumber(lockSeconds)

local lots, shop, locks =
	service:GetSortedMap("lots"), service:GetHashMap("shop"), service:GetHashMap("locks")
local lobby = service:GetQueue("lobby", 30)
local isClosing, busy = false, 0

local function log(kind, detail)
	print(HttpService:JSONEncode({ kind = kind, server = server, detail = detail }))
end

-- An InternalError leaves it open whether the write happened. Any other error says that it did not.
local function keepDoing(kind, step)
	busy += 1
	task.spawn(function()
		while not isClosing do
			local ok, problem = pcall(step)
			if not ok then
				log(
					if string.find(problem, "^InternalError") then `unsure {kind}` else "refused",
					problem
				)
			end
			task.wait(math.random() * 0.5)
		end
		busy -= 1
	end)
end

keepDoing("bid", function()
	local amount = lots:UpdateAsync("lot", function(highest)
		return (highest or 0) + 1
	end, 3600)
	log("bid", amount)
end)

keepDoing("take", function()
	log("take", shop:IncrementAsync("stock", -1, nil, 0))
end)

local joined = 0
keepDoing("join", function()
	joined += 1
	lobby:AddAsync(`{server}:{joined}`, 3600)
	log("join", `{server}:{joined}`)
end)

keepDoing("match", function()
	local players, receipt = lobby:ReadAsync(2, true, 1)
	if players and lobby:RemoveAllOrNothingAsync(receipt) then
		log("match", players)
	end
end)

local function setLock(from, to, seconds)
	return locks:UpdateAsync("lock", function(holder)
		return if holder == from then to else nil
	end, seconds)
end

keepDoing("lock", function()
	local ticket = HttpService:GenerateGUID()
	if not setLock(nil, ticket, lockSeconds) then
		return
	end
	local from = workspace:GetServerTimeNow()
	local safeUntil = from + lockSeconds / 2
	-- Some holders never release, and rely on the lock for as long as the manual allows.
	if math.random() < 0.15 then
		log("held", { from, safeUntil })
	else
		task.wait(0.1)
		log("held", { from, math.min(workspace:GetServerTimeNow(), safeUntil) })
		setLock(ticket, ticket, 0)
	end
end)

game:BindToClose(function()
	isClosing = true
	while busy > 0 do
		task.wait()
	end
end)
