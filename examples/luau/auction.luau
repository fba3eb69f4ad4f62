--!strict
-- A cross-server auction that keeps only the highest bid. It uses only Roblox's own methods.

local MemoryStoreService = game:GetService("MemoryStoreService")

local LOT = "dragon egg"
local HOUR = 3600

type Lot = { bid: number, bidder: string?, isSold: boolean }

local lots = MemoryStoreService:GetSortedMap("example:auction")

-- The transform may run more than once, so it does nothing but decide.
local function bid(bidder: string, amount: number): boolean
	local accepted = lots:UpdateAsync(LOT, function(lot: Lot?): (Lot?, number?)
		if lot == nil or lot.isSold or amount <= lot.bid then
			return nil, nil
		end
		return { bid = amount, bidder = bidder, isSold = false }, amount
	end, HOUR)
	return accepted ~= nil
end

local function sell(): Lot
	return lots:UpdateAsync(LOT, function(lot: Lot, amount: number)
		lot.isSold = true
		return lot, amount
	end, HOUR)
end

lots:SetAsync(LOT, { bid = 10, isSold = false }, HOUR, 10)

-- These could as well be on five game servers.
local offers: { [string]: number } = { ana = 40, ben = 95, cy = 70, di = 5, eli = 90 }
local bidding = 0
for bidder, amount in offers do
	bidding += 1
	task.spawn(function()
		bid(bidder, amount)
		bidding -= 1
	end)
end
while bidding > 0 do
	task.wait()
end

local sold = sell()
print(`{LOT}: sold to {sold.bidder} for {sold.bid}`)
print(`a late bid is {if bid("fay", 500) then "accepted" else "refused"}`)
