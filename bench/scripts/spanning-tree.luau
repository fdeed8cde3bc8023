--!strict
-- A tree towards the least identifier, with records that are sorted, and a table of changes that is built up.
local faultgap = require("../../plugins/luau/faultgap")

type Offer = { root: number, hops: number, parent: number }

local function best(me: faultgap.Node, neighbours: faultgap.Neighbours): Offer
	local offers: { Offer } = { { root = me.id, hops = 0, parent = 0 } }
	for port = 1, #neighbours do
		local other = neighbours[port]
		if other and other.hops + 1 < me.nodes then
			offers[#offers + 1] = { root = other.root, hops = other.hops + 1, parent = port }
		end
	end
	table.sort(offers, function(a: Offer, b: Offer): boolean
		if a.root ~= b.root then
			return a.root < b.root
		end
		return a.hops < b.hops or (a.hops == b.hops and a.parent < b.parent)
	end)
	return offers[1]
end

local function corrections(me: faultgap.Node, neighbours: faultgap.Neighbours): faultgap.Changes
	local changes: faultgap.Changes = {}
	for name, value in pairs(best(me, neighbours) :: any) do
		if me[name] ~= value then
			changes[name] = value
		end
	end
	return changes
end

return faultgap.protocol({
	api = 1,
	variables = {
		{ name = "root", domain = "id" },
		{ name = "hops" },
		{ name = "parent", domain = "pointer", role = "output" },
	},
	rule = function(me: faultgap.Node, neighbours: faultgap.Neighbours): (string, faultgap.Changes)
		return "correct", corrections(me, neighbours)
	end,
	legitimate = function(me: faultgap.Node, neighbours: faultgap.Neighbours): boolean
		return next(corrections(me, neighbours)) == nil
	end,
})
