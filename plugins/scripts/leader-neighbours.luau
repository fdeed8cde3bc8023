--!strict
-- An adversary that always corrupts the neighbours of whoever leads when it strikes.
local faultgap = require("../luau/faultgap")

return faultgap.fault({
	api = 1,
	needs = { "leaders" },
	-- How many of each leader's neighbours are hit, chosen at random. By default, all.
	options = { most = { type = "integer", min = 1, optional = true } },

	strike = function(world: faultgap.World, options: faultgap.Options)
		for _, leader in world:leaders() do
			local spared = world:neighbours(leader)
			for _ = 1, math.min(options.most or #spared, #spared) do
				world:corrupt(table.remove(spared, math.random(#spared)) :: number)
			end
		end
	end,
})
