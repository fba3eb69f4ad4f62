local Fake = require("./fake")
local T = require("./harness")

local open, mostOpen = 0, 0

-- Queues that hold one item each once `stocked[name]` is set, and hold a request as the server does.
local function fakeQueues()
	local fake = Fake.new()
	fake.stocked = {}
	function fake.onRequest(entry)
		local wait = math.huge
		for _, words in entry.commands do
			wait = math.min(wait, Fake.option(words, "WAIT") or 0)
		end
		local function canServe()
			for _, words in entry.commands do
				if fake.stocked[words[2]] then
					return true
				end
			end
			return false
		end
		if wait > 0 then
			open += 1
			mostOpen = math.max(mostOpen, open)
			while os.clock() < entry.at + wait and not canServe() do
				task.wait()
			end
			open -= 1
		end
	end
	function fake.answer(words)
		if words[1] ~= "Q.READ" or not fake.stocked[words[2]] then
			return {}
		end
		fake.stocked[words[2]] = nil
		return { ok = { "receipt", { { "1", words[2], 0, 1 } } } }
	end
	return fake
end

T.case("an empty read gives nil when its time is over", function()
	local fake = fakeQueues()
	for _, seconds in { 0, 0.3, 7 } do
		local started = os.clock()
		T.equal({ fake.service:GetQueue("q"):ReadAsync(1, false, seconds) }, {})
		T.between(os.clock() - started, seconds, seconds + 0.2)
	end
end)

T.case("by default a read waits for ever, and an item wakes it at once", function()
	local fake = fakeQueues()
	task.delay(100, function()
		fake.stocked.q = true
	end)
	local started = os.clock()
	T.equal({ fake.service:GetQueue("q"):ReadAsync(1) }, { { "q" }, "receipt" })
	T.between(os.clock() - started, 100, 100.2)
	T.equal(Fake.option(fake.commands[1], "HIDE"), 30)
end)

T.case("readers who arrive apart come to share one request", function()
	local fake = fakeQueues()
	local started = os.clock()
	T.together(10, function(index)
		task.wait(index * 0.7)
		fake.service:GetQueue(`q{index}`):ReadAsync(1, false, started + 75 - os.clock())
	end)
	T.between(Fake.busiestMinute(started + 12), 30, 45)
end)

T.case("however readers and items arrive, two requests do, and none is noticed late", function()
	local fakes, random = { fakeQueues(), fakeQueues() }, Random.new(5)
	T.together(30, function(index)
		local fake, name = fakes[index % 2 + 1], `q{index}`
		for _ = 1, 4 do
			task.wait(random:NextNumber(0, 3))
			local delay = random:NextNumber(0, 6)
			local due = os.clock() + delay
			task.delay(delay, function()
				fake.stocked[name] = true
			end)
			T.equal(fake.service:GetQueue(name):ReadAsync(1), { name })
			T.between(os.clock() - due, 0, 2.1)
		end
	end)
	T.equal(mostOpen, 2)
end)

T.case("a waiting read holds up no other call", function()
	local fake = fakeQueues()
	task.spawn(fake.service:GetQueue("q").ReadAsync, fake.service:GetQueue("q"), 1, false, 3)
	task.wait(0.5)
	local started = os.clock()
	fake.map:GetAsync("k")
	T.between(os.clock() - started, 0, 0.05)
end)

T.case("a cancelled reader hands back what it gets, and stops looking", function()
	local fake = fakeQueues()
	for _, name in { "served", "idle" } do
		local queue = fake.service:GetQueue(name)
		task.delay(1, task.cancel, task.spawn(queue.ReadAsync, queue, 1))
	end
	task.wait(1.2)
	fake.stocked.served = true
	task.wait(10)
	local last = fake.commands[#fake.commands]
	T.equal({ table.unpack(last) }, { "Q.RELEASE", "served", "receipt" })
end)
