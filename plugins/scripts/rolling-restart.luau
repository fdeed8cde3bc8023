--!strict
-- Restarts nodes one after another, as an upgrade would. Each goes down a pause after the last came back.
local faultgap = require("../luau/faultgap")

return faultgap.fault({
	api = 1,
	options = {
		nodes = { type = "nodes", default = "all" },
		down = { type = "duration", default = "200ms", min = "1ns" },
		pause = { type = "duration", default = "1s" },
		recover = { type = "text", default = "reset", choices = { "stable", "reset", "arbitrary" } },
	},

	strike = function(world: faultgap.World, options: faultgap.Options)
		for place, node in world:pick(options.nodes) do
			world:after((place - 1) * (options.down + options.pause), function()
				world:crash(node)
				world:after(options.down, function()
					world:recover(node, options.recover)
				end)
			end)
		end
	end,
})
