--!strict
-- A queue sharded by hand: adds and reads each rotate over several queues. Order holds within each
-- of them. On Mayfly, ShardAsync does the same behind one name.

local MemoryStoreService = game:GetService("MemoryStoreService")

local SHARDS = 3
local HOUR = 3600

local queues = {}
for index = 1, SHARDS do
	queues[index] = MemoryStoreService:GetQueue(`example:rotating-queue:{index}`)
end

-- Game servers start at different queues, or the first would get the most.
local nextAdd = math.random(SHARDS)
local nextRead = nextAdd

local function add(job: string)
	local queue = queues[nextAdd]
	nextAdd = nextAdd % SHARDS + 1
	queue:AddAsync(job, HOUR)
end

-- Does one job, from the next queue that has one. Tells whether any had.
local function workOnce(work: (job: string) -> ()): boolean
	for _ = 1, SHARDS do
		local queue = queues[nextRead]
		nextRead = nextRead % SHARDS + 1
		local jobs, receipt = queue:ReadAsync(1, false, 0)
		if jobs then
			work(jobs[1])
			-- A receipt belongs to the queue that gave it.
			queue:RemoveAsync(receipt)
			return true
		end
	end
	return false
end

for number = 1, 6 do
	add(`job{number}`)
end
print(`sizes: {queues[1]:GetSizeAsync()} {queues[2]:GetSizeAsync()} {queues[3]:GetSizeAsync()}`)

local done: { string } = {}
repeat
	local worked = workOnce(function(job)
		table.insert(done, job)
	end)
until not worked
print(`done: {table.concat(done, " ")}`)
