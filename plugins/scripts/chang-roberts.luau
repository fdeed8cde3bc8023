--!strict
-- Election of the largest id on a one-way ring, after Chang and Roberts, with every node a candidate.
-- It is not self-stabilizing: one lost message can leave the ring without a leader, unless `retry` is set.
local faultgap = require("../luau/faultgap")

local RETRY = 1

local function stand(node: faultgap.Actor)
	node:send(node.right, false, node.id)
	if node.options.retry then
		node:set_timer(RETRY, node.options.retry)
	end
end

return faultgap.process({
	api = 1,
	shape = "ring",
	-- How long a node waits to hear who has won before it stands again.
	options = { retry = { type = "duration", min = "1us", optional = true } },
	variables = { { name = "winner", min = -1 } },
	message = { { name = "elected", domain = "flag" }, { name = "id" } },

	init = function(node: faultgap.Actor)
		node.winner = -1
	end,
	start = stand,
	on_timer = stand,
	on_message = function(node: faultgap.Actor, _: number, elected: boolean, id: number)
		if elected then
			node.winner = id
			node:cancel_timer(RETRY)
			if id ~= node.id then
				node:send(node.right, true, id)
			end
		elseif id > node.id then
			node:send(node.right, false, id)
		elseif id == node.id then
			node.winner = id
			node:send(node.right, true, id)
		end
	end,

	is_leader = function(node: faultgap.Actor): boolean
		return node.winner == node.id
	end,
	columns = {
		-- The live nodes that know the rightful winner.
		informed = function(nodes: { faultgap.Actor }): number
			local count = 0
			for _, node in nodes do
				count += if node.winner == node.nodes - 1 then 1 else 0
			end
			return count
		end,
	},
})
