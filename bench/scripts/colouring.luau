--!strict
-- Greedy colouring, as a list of guarded commands over small helper functions.
local faultgap = require("../../plugins/luau/faultgap")
local lists = require("./lib/lists")

local function least_free(neighbours: faultgap.Neighbours): number
	local used = {}
	for _, other in pairs(neighbours) do
		used[other.colour] = true
	end
	local colour = 0
	while used[colour] do
		colour += 1
	end
	return colour
end

local function rivals(me: faultgap.Node, neighbours: faultgap.Neighbours): { faultgap.Neighbour }
	return lists.filter(neighbours, function(other: faultgap.Neighbour): boolean
		return other.colour == me.colour
	end)
end

type Command = {
	name: string,
	guard: (faultgap.Node, faultgap.Neighbours) -> boolean,
}

local commands: { Command } = {
	{
		name = "yield",
		guard = function(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
			return lists.any(rivals(me, neighbours), function(other: faultgap.Neighbour): boolean
				return other.id > me.id
			end)
		end,
	},
	{
		name = "lower",
		guard = function(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
			return least_free(neighbours) < me.colour
		end,
	},
}

return faultgap.protocol({
	api = 1,
	variables = { { name = "colour", role = "output" } },
	rule = function(me: faultgap.Node, neighbours: faultgap.Neighbours): (string?, faultgap.Changes?)
		for _, command in ipairs(commands) do
			if command.guard(me, neighbours) then
				return command.name, { colour = least_free(neighbours) }
			end
		end
		return nil, nil
	end,
	legitimate = function(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
		return next(rivals(me, neighbours)) == nil
	end,
})
