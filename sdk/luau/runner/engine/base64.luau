--!strict
-- The text that JSON holds a buffer in.

local DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local Base64 = {}

function Base64.encode(bytes: string): string
	local function encodeGroup(group: string): string
		local bits = string.unpack(">I3", group .. "\0\0") :: number
		local text = ""
		for place = 0, #group do
			local digit = bit32.extract(bits, 18 - 6 * place, 6) + 1
			text ..= string.sub(DIGITS, digit, digit)
		end
		return text .. string.rep("=", 3 - #group)
	end
	return (string.gsub(bytes, "..?.?", encodeGroup))
end

function Base64.decode(text: string): string
	local function decodeGroup(group: string): string
		local bits = 0
		for place = 1, #group do
			local digit = string.find(DIGITS, string.sub(group, place, place), 1, true)
			bits += bit32.lshift((digit or 1) - 1, 24 - 6 * place)
		end
		return string.sub(string.pack(">I3", bits), 1, #group - 1)
	end
	return (string.gsub(string.match(text, "^[^=]*") :: string, "..?.?.?", decodeGroup))
end

return Base64
