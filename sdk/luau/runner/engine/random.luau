--!strict
-- The Random type, and GUIDs. A seed repeats its own sequence, which is not Roblox's.

local Host = require("./host")
local Objects = require("./objects")

local Random = {}

local spareDigits = ""

-- From the system, so that servers with the same math.randomseed still differ.
local function randomDigits(count: number): string
	if #spareDigits < count then
		spareDigits = Host.randomHex(512)
	end
	local digits = string.sub(spareDigits, 1, count)
	spareDigits = string.sub(spareDigits, count + 1)
	return digits
end

local lastSeed = Host.settings.seed

-- GUIDs ignore --seed: a server would take a second run's tokens for retries.
function Random.seed(): number
	if lastSeed then
		lastSeed = (lastSeed * 69069 + 1) % 2 ^ 31
		return lastSeed :: number
	end
	return tonumber(randomDigits(7), 16) :: number
end

function Random.guid(): string
	local groups = "(........)(....)(...)(...)(............)"
	return (string.gsub(randomDigits(30), groups, "%1-%2-4%3-a%4-%5"))
end

function Random.new(seed: number?): any
	-- A Lehmer generator. Small seeds start alike, so the first draws are dropped.
	local MODULUS = 2147483647
	local state = math.floor(seed or Random.seed()) % (MODULUS - 1) + 1
	local function fraction(): number
		state = state * 48271 % MODULUS
		return (state - 1) / (MODULUS - 1)
	end
	for _ = 1, 4 do
		fraction()
	end

	local members = {}
	function members.NextNumber(_: any, least: number?, most: number?): number
		return (least or 0) + fraction() * ((most or 1) - (least or 0))
	end
	function members.NextInteger(_: any, least: number, most: number): number
		return least + math.floor(fraction() * (most - least + 1))
	end
	function members.Shuffle(_: any, list: { any })
		for last = #list, 2, -1 do
			local other = members.NextInteger(nil, 1, last)
			list[last], list[other] = list[other], list[last]
		end
	end
	return Objects.new("Random", "Random", members)
end

return Random
