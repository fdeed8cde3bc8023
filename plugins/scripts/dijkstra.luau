--!strict
-- Dijkstra's K-state token ring. It never falls silent, and is legitimate when exactly one node may move.
local faultgap = require("../luau/faultgap")

local function is_privileged(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
	local left = neighbours[me.left]
	return left ~= nil and (left.x == me.x) == (me.index == 0)
end

local function states(nodes: number, options: faultgap.Options): number
	return options.k or nodes
end

return faultgap.protocol({
	api = 1,
	shape = "ring",
	silent = false,
	options = { k = { type = "integer", min = 2, optional = true } },
	variables = {
		{
			name = "x",
			role = "output",
			max = function(nodes: number, options: faultgap.Options): number
				return states(nodes, options) - 1
			end,
		},
	},
	rule = function(me: faultgap.Node, neighbours: faultgap.Neighbours): (string?, faultgap.Changes?)
		if not is_privileged(me, neighbours) then
			return nil, nil
		elseif me.index == 0 then
			return "count", { x = (me.x + 1) % states(me.nodes, me.options) }
		end
		return "copy", { x = neighbours[me.left].x }
	end,
	tokens = function(me: faultgap.Node, neighbours: faultgap.Neighbours): number
		return if is_privileged(me, neighbours) then 1 else 0
	end,
	legitimate_overall = function(all: faultgap.All): boolean
		return all.tokens == 1
	end,
})
