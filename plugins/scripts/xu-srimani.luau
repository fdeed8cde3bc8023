--!strict
-- Leader election on an anonymous tree, after Xu and Srimani. It gives the same rows as the built-in one.
local faultgap = require("../luau/faultgap")

local function fits(me: faultgap.Node, neighbours: faultgap.Neighbours, levels_too: boolean): boolean
	for port, other in neighbours do
		-- Exactly one end of each edge points across it, from one level below.
		if (me.P == port) == other.P or (levels_too and me.x ~= other.x + (if other.P then 1 else -1)) then
			return false
		end
	end
	return me.P == 0 or neighbours[me.P] ~= nil
end

return faultgap.protocol({
	api = 1,
	shape = "tree",
	variables = { { name = "x", domain = "level" }, { name = "P", domain = "pointer", role = "output" } },
	rule = function(me: faultgap.Node, neighbours: faultgap.Neighbours): (string, faultgap.Changes)
		local count, highest, parent = 0, me.x, 0
		for port, other in neighbours do
			if other.x >= me.x then
				count, highest, parent = count + 1, math.max(highest, other.x), port
			end
		end
		if count > 1 then
			return "R1", { x = highest + 1, P = 0 }
		elseif count == 1 then
			return "R2", { x = highest - 1, P = parent }
		end
		return "R3", { P = 0 }
	end,
	legitimate = function(me, neighbours): boolean return fits(me, neighbours, true) end,
	output_ok = function(me, neighbours): boolean return fits(me, neighbours, false) end,
	is_leader = function(me: faultgap.Node): boolean return me.P == 0 end,
	legitimate_start = function(_, parent: number, depth: number) return { x = -depth, P = parent } end,
})
