--!strict
-- Corrupts some nodes, and keeps their neighbours from hearing of it for a while.
local faultgap = require("./faultgap")

return faultgap.fault({
	api = 1,
	needs = { "messages" },
	options = {
		nodes = { type = "nodes", default = { random = 1 } },
		silence = { type = "duration", default = "500ms" },
	},

	-- Runs each time that the scenario's `at`, `every` and `count` say.
	strike = function(world: faultgap.World, options: faultgap.Options)
		local muted: { [number]: boolean } = {}
		local rule = world:intercept(function(from: number): string?
			return if muted[from] then "drop" else nil
		end, "block")
		for _, node in world:pick(options.nodes) do
			muted[node] = true
			world:corrupt(node)
		end
		world:after(options.silence, function()
			world:lift(rule)
		end)
	end,
})
