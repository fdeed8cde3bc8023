--!strict
-- Looks at every message, and loses one in twenty.
local faultgap = require("../../plugins/luau/faultgap")

return faultgap.fault({
	api = 1,
	strike = function(world: faultgap.World)
		world:intercept(function(): string?
			return if math.random() < 0.05 then "drop" else nil
		end)
	end,
})
