--!strict
-- Loss replayed from a recording. The file has a 0 for each message that arrived and a 1 for each that was lost,
-- with any spaces, commas and `#` comments. Each link plays it round and round, from a random place.
local faultgap = require("../luau/faultgap")

local LOST = string.byte("1")

local function digits(text: string): string
	local bare = string.gsub(text, "#[^\n]*", "")
	local stray = string.find(bare, "[^01,;%s]")
	if stray then
		local _, breaks = string.gsub(string.sub(bare, 1, stray), "\n", "")
		error(`line {breaks + 1} of the trace has something other than 0 and 1`)
	end
	return (string.gsub(bare, "[^01]", ""))
end

return faultgap.fault({
	api = 1,
	needs = { "messages" },
	options = { trace = { type = "file" }, ["for"] = { type = "duration", min = "1ns", optional = true } },

	check = function(options: faultgap.Options)
		assert(digits(options.trace) ~= "", "the trace is empty")
	end,

	strike = function(world: faultgap.World, options: faultgap.Options)
		local trace, nodes = digits(options.trace), world:nodes()
		local places: { [number]: number } = {}
		local rule = world:intercept(function(from: number, to: number): string?
			local link = from * nodes + to
			local place = (places[link] or math.random(#trace)) % #trace + 1
			places[link] = place
			return if string.byte(trace, place) == LOST then "drop" else nil
		end)
		for node = 0, nodes - 1 do
			world:blame(node)
		end
		if options["for"] then
			world:after(options["for"], function()
				world:lift(rule)
			end)
		end
	end,
})
