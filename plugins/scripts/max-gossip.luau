--!strict
-- Once a period, from a random phase, each node sends every neighbour the largest number that it has seen.
local faultgap = require("../luau/faultgap")

return faultgap.process({
	api = 1,
	shape = "any",
	silent = false,
	options = { period = { type = "duration", default = "10ms", min = "1ns" } },
	variables = { { name = "max" } },
	message = { { name = "max" } },

	init = function(node: faultgap.Actor)
		node.max = node.index
	end,
	start = function(node: faultgap.Actor)
		node:set_timer(1, math.random() * node.options.period)
	end,
	on_timer = function(node: faultgap.Actor, timer: number)
		node:broadcast(node.max)
		node:set_timer(timer, node.options.period)
	end,
	on_message = function(node: faultgap.Actor, _: number, max: number)
		node.max = math.max(node.max, max)
	end,

	columns = {
		informed = {
			words = "nodes informed",
			kind = "count",
			better = "higher",
			value = function(nodes: { faultgap.Actor }): number
				local count = 0
				for _, node in nodes do
					count += if node.max == node.nodes - 1 then 1 else 0
				end
				return count
			end,
		},
	},
})
