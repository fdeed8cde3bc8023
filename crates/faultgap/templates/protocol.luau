--!strict
-- Colouring: a node that has a neighbour's colour takes the first one that no neighbour has.
local faultgap = require("./faultgap")

local function is_free(colour: number, neighbours: faultgap.Neighbours): boolean
	for _, other in neighbours do
		if other.colour == colour then
			return false
		end
	end
	return true
end

return faultgap.protocol({
	api = 1,
	-- Without `min` and `max`, a variable runs from 0 to the number of nodes less one.
	variables = { { name = "colour", role = "output" } },

	-- Returns nil if the node stays as it is, or else the name of a rule and what it changes.
	rule = function(me: faultgap.Node, neighbours: faultgap.Neighbours): (string?, faultgap.Changes?)
		if is_free(me.colour, neighbours) then
			return nil, nil
		end
		local colour = 0
		while not is_free(colour, neighbours) do
			colour += 1
		end
		return "recolour", { colour = colour }
	end,

	-- The network is legitimate when this holds at every node. It shares no code with the rule, so that it can catch
	-- the rule's mistakes.
	legitimate = function(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
		for _, other in neighbours do
			if other.colour == me.colour then
				return false
			end
		end
		return true
	end,
})
