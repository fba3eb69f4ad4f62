--!strict
-- A value over 32 KB, split over several keys. The parts of each save have keys of their own and
-- are written before the key that names them, so a reader never mixes two saves.

local HttpService = game:GetService("HttpService")
local MemoryStoreService = game:GetService("MemoryStoreService")

-- A part's JSON can be twice its length, when every character needs a backslash.
local PART_BYTES = 16000
local SECONDS = 600
-- Parts outlive the key that names them.
local PART_SECONDS = SECONDS + 60

local store = MemoryStoreService:GetHashMap("example:large-value")

local function save(key: string, value: any): number
	local text = HttpService:JSONEncode(value)
	local id = HttpService:GenerateGUID(false)
	local parts, from = 0, 1
	while from <= #text do
		-- Cut where a character starts: half of one is not valid UTF-8.
		local to = utf8.offset(text, 0, math.min(from + PART_BYTES, #text + 1)) :: number
		parts += 1
		store:SetAsync(`{key}:{id}:{parts}`, string.sub(text, from, to - 1), PART_SECONDS)
		from = to
	end
	store:SetAsync(key, { id = id, parts = parts }, SECONDS)
	return parts
end

local function load(key: string): any
	local index = store:GetAsync(key)
	if index == nil then
		return nil
	end
	local texts = {}
	for part = 1, index.parts do
		texts[part] = assert(store:GetAsync(`{key}:{index.id}:{part}`), "a part has expired")
	end
	return HttpService:JSONDecode(table.concat(texts))
end

local town = {}
for plot = 1, 1200 do
	town[plot] = { plot = plot, building = "château 🏰" }
end

print(select(2, pcall(store.SetAsync, store, "town", town, SECONDS)))
print(`saved in {save("town", town)} parts`)
local loaded = load("town")
print(`loaded {#loaded} plots, the last with a {loaded[#loaded].building}`)
